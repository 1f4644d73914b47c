#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "ctl/penctl/feed/event_output.h"
#include "ctl/usage.h"
#include "matcher/rule.h"

namespace penstock::penctl {

/// The events that `scan` or `tail` is asked for, and how to print them.
struct Query {
  std::string filter;
  std::string follow;
  bool include_status = false;
  std::optional<std::uint64_t> limit;
  bool json = false;

  /// `excludes` are the earlier flags that take the place of a filter.
  void add_filter_flags(std::vector<ctl::Flag>& flags, const std::vector<std::string>& excludes) {
    flags.insert(
        flags.end(),
        {{"--filter", "EXPR", &filter, "Only the events that pass, such as 'stock == \"AAPL\"'",
          false, excludes},
         {"--follow", "order", &follow, "Judge an order at its add, and keep its later events"},
         {"--include", "status", ctl::only_word(&include_status, "status"),
          "Also market-wide events, and the symbols' own status"}});
  }

  void add_flags(std::vector<ctl::Flag>& flags, const std::vector<std::string>& excludes = {}) {
    add_filter_flags(flags, excludes);
    flags.insert(flags.end(), {{"--limit", "N", &limit, "Stop after this many events"},
                               {"--json", "", &json, "Print each event as a JSON object"}});
  }

  [[nodiscard]] matcher::RuleOptions options() const { return {follow, include_status}; }

  [[nodiscard]] std::uint64_t max_events() const {
    return limit.value_or(std::numeric_limits<std::uint64_t>::max());
  }

  /// `--json` may also stand before the command.
  [[nodiscard]] EventOutput::Form form(bool all_json) const {
    return json || all_json ? EventOutput::Form::kJson : EventOutput::Form::kWords;
  }
};

}  // namespace penstock::penctl
