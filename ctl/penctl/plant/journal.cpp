// The commands that ask a journal what it holds, and what became of an event.

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "ctl/penctl/commands.h"
#include "ctl/penctl/notice.h"
#include "ctl/penctl/output.h"
#include "ctl/printable.h"
#include "plant/plant.h"

namespace penstock::penctl {
namespace {

class ShowJournal : public Command {
  Usage usage() override {
    return {.words = "journal",
            .summary = "Show how far a channel's journal reaches",
            .flags = {{"CHANNEL", "", &channel_, "The channel", true},
                      {"--verify", "", &verifies_,
                       "Read all of it, list its gaps, and fail if it is damaged"}},
            .examples = {"penctl journal nasdaq", "penctl journal nasdaq --verify"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto api, context.api());
    const std::string path =
        fmt::format("{}?verify={}", client::item_path("/v1/journals", channel_), verifies_);
    TRY_ASSIGN(const Json shown,
               api.waiting(verifies_ ? std::chrono::hours{24} : Duration{}).get(path));
    if (context.json) {
      print_json(shown);
    } else {
      print_details(shown, {"folder", "bytes", "first", "last", "events", "damaged"});
      if (const Json gaps = shown.value("gaps", Json{}); !gaps.empty()) {
        fmt::print("\n");
        print_listing(gaps, {"session", "number", "count", "cause"});
      }
    }
    const std::uint64_t damaged = shown.value("damaged", std::uint64_t{0});
    if (damaged == 0) return {};
    return fail("the journal of '{}' is damaged, and has lost at least {}", channel_,
                counted(damaged, "event"));
  }

  std::string channel_;
  bool verifies_ = false;
};

std::string on_one_line(std::string filter) {
  std::ranges::replace_if(
      filter, [](char each) { return each == '\n' || each == '\r' || each == '\t'; }, ' ');
  return filter;
}

void print_story(const Json& answer) {
  std::string verdict = answer.at("verdict");
  std::ranges::replace(verdict, '_', ' ');
  fmt::print("{}: {}\n", verdict, ctl::printable(cell_of(answer.at("reason"))));
  std::vector<Row> rows{{"event", fmt::format("{} of channel {}", cell_of(answer.at("number")),
                                              cell_of(answer.at("channel")))}};
  if (answer.contains("event")) {
    rows.back().back() += fmt::format(", session {}, at {}", cell_of(answer.at("session")),
                                      cell_of(answer.at("time")));
    rows.push_back({"", answer.at("event")});
  }
  if (answer.contains("stream")) {
    const Json& stream = answer.at("stream");
    rows.push_back({"stream", "to " + cell_of(stream.at("to"))});
    if (stream.contains("number")) {
      rows.back().back() +=
          fmt::format(", as number {} of session {}", cell_of(stream.at("number")),
                      cell_of(stream.at("session")));
    }
    const std::string filter = answer.at("filter");
    rows.push_back({"filter", fmt::format("version {}: {}", cell_of(answer.at("version")),
                                          filter.empty() ? "none" : on_one_line(filter))});
  }
  for (const Json& clause : answer.value("clauses", Json::array())) {
    std::vector<std::string> values;
    for (const auto& item : clause.at("values").items()) {
      values.push_back(fmt::format("{} is {}", item.key(),
                                   item.value().is_null() ? "absent" : cell_of(item.value())));
    }
    rows.push_back(
        {"  " + cell_of(clause.at("result")),
         fmt::format("{}  ({})", on_one_line(clause.at("clause")), fmt::join(values, ", "))});
  }
  print_table(rows);
}

class Why : public Command {
  Usage usage() override {
    const auto parse = [](std::string_view text) {
      return plant::parse_place(text).map([&](const plant::Place&) { return std::string{text}; });
    };
    return {.words = "why",
            .summary = "Say whether an event went to a subscription, and why or why not",
            .flags = {{"SUBSCRIPTION", "", &subscription_, "One on a channel with a journal", true},
                      {"SEQ", "", parsed(&place_, parse),
                       "The channel's number of the event, or SESSION:N", true}},
            .examples = {"penctl why desk1 48213", "penctl why desk1 48213 --json"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto api, context.api());
    TRY_ASSIGN(const Json answer,
               api.get(fmt::format("{}?seq={}", client::item_path("/v1/why", subscription_),
                                   client::escaped(place_))));
    context.json ? print_json(answer) : print_story(answer);
    return {};
  }

  std::string subscription_;
  std::string place_;
};

}  // namespace

void add_journal_commands(Commands& commands) {
  commands.push_back(std::make_unique<ShowJournal>());
  commands.push_back(std::make_unique<Why>());
}

}  // namespace penstock::penctl
