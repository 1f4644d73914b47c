#include <algorithm>
#include <nlohmann/json.hpp>

#include "ctl/penctl/commands.h"
#include "ctl/penctl/output.h"

namespace penstock::penctl {
namespace {

/// Counters that are zero are left out, so that the eye falls on what has happened.
void add_section(std::vector<Row>& rows, std::string title, const Json& part) {
  if (!rows.empty()) rows.emplace_back();
  rows.push_back({std::move(title)});
  for (const auto& [key, value] : part.items()) {
    if (value != 0 && value != "") rows.push_back({"  " + key, cell_of(value)});
  }
}

void print_streams(const Json& streams) {
  if (streams.empty()) return;
  std::vector<std::string> columns{"channel", "to", "session"};
  for (const auto& item : streams.front().items()) {
    if (std::ranges::count(columns, item.key()) == 0) columns.push_back(item.key());
  }
  fmt::print("\n");
  print_listing(streams, columns);
}

void print_stats(const Json& stats) {
  std::vector<Row> rows;
  for (const std::string kind : {"channel", "port", "worker"}) {
    for (const auto& [name, part] : stats.at(kind + "s").items()) {
      add_section(rows, fmt::format("{} {}", kind, name), part);
    }
  }
  print_table(rows);
  print_streams(stats.at("streams"));
}

class Stats : public Command {
  Usage usage() override {
    return {.words = "stats",
            .summary = "Show the counters of channels, streams, ports and workers",
            .examples = {"penctl stats", "penctl stats --json | jq .channels.nasdaq.lost"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto api, context.api());
    TRY_ASSIGN(const Json stats, api.get("/v1/stats"));
    context.json ? print_json(stats) : print_stats(stats);
    return {};
  }
};

}  // namespace

void add_stats(Commands& commands) { commands.push_back(std::make_unique<Stats>()); }

}  // namespace penstock::penctl
