#include <algorithm>
#include <nlohmann/json.hpp>

#include "ctl/penctl/browse.h"
#include "ctl/penctl/commands.h"
#include "ctl/penctl/output.h"

namespace penstock::penctl {
namespace {

/// These are left out, so that the eye falls on what has happened.
bool is_blank(const Json& value) { return value.is_null() || value == 0 || value == ""; }

void add_section(std::vector<Row>& rows, std::string title, const Json& part) {
  if (!rows.empty()) rows.emplace_back();
  rows.push_back({std::move(title)});
  for (const auto& [key, value] : part.items()) {
    if (!is_blank(value)) add_detail(rows, "  " + key, value);
  }
}

void print_streams(const Json& streams) {
  if (streams.empty()) return;
  std::vector<std::string> columns{"channel", "to", "session"};
  for (const auto& item : streams.front().items()) {
    const auto has_it = [&](const Json& stream) { return !is_blank(stream.at(item.key())); };
    if (item.key() == "slow" || std::ranges::count(columns, item.key()) != 0) continue;
    if (std::any_of(streams.begin(), streams.end(), has_it)) columns.push_back(item.key());
  }
  fmt::print("\n");
  print_listing(streams, columns);

  std::vector<Row> slow{{}, {"SLOW STREAM", "TO", "LATEST SIGN"}};
  for (const Json& each : streams) {
    if (!is_blank(each.at("slow"))) {
      slow.push_back({each.at("channel"), each.at("to"), each.at("slow")});
    }
  }
  if (slow.size() > 2) print_table(slow);
}

void print_subscriptions(const Json& stats) {
  if (stats.at("subscriptions").empty()) return;
  std::vector<Row> rows{{}, {"SUBSCRIPTION", "MATCHES"}};
  for (const auto& [name, each] : stats.at("subscriptions").items()) {
    rows.push_back({name, cell_of(each.at("matches"))});
  }
  print_table(rows);
  if (stats.at("more_subscriptions")) fmt::print("... and more, which --all shows\n");
}

/// The answer has just the first page of each.
Result<> add_later_pages(Json& stats, const client::ApiClient& api, bool all_subscriptions) {
  const Json next = stats.at("next");
  stats.erase("next");
  stats["more_subscriptions"] = next.at("subscriptions").is_string() && !all_subscriptions;
  if (next.at("streams").is_string()) {
    Json& streams = stats.at("streams");
    TRY(for_each_page(api, kStreams, {next.at("streams")}, [&](const Json& page) {
      streams.insert(streams.end(), page.begin(), page.end());
    }));
  }
  if (!all_subscriptions || !next.at("subscriptions").is_string()) return {};
  Json& counts = stats.at("subscriptions");
  return for_each_page(api, kSubscriptions, {next.at("subscriptions")}, [&](const Json& page) {
    for (const Json& each : page) {
      counts[each.at("name").get<std::string>()] = {{"matches", each.at("matches")}};
    }
  });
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
  print_subscriptions(stats);
}

class Stats : public Command {
  Usage usage() override {
    return {
        .words = "stats",
        .summary = "Show the counters of channels, streams, subscriptions, ports and workers",
        .flags = {{"--all", "", &all_, "Show every subscription, and not just the first 1,000"}},
        .examples = {"penctl stats", "penctl stats --json | jq .channels.nasdaq.lost"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto api, context.api());
    TRY_ASSIGN(Json stats, api.get("/v1/stats"));
    TRY(add_later_pages(stats, api, all_));
    context.json ? print_json(stats) : print_stats(stats);
    return {};
  }

  bool all_ = false;
};

}  // namespace

void add_stats(Commands& commands) { commands.push_back(std::make_unique<Stats>()); }

}  // namespace penstock::penctl
