#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "ctl/usage.h"

namespace penstock::penctl {

/// The events that `scan` or `tail` is asked for, and how to print them.
struct Query {
  std::string filter;
  std::string follow;
  std::optional<std::string> include;
  std::optional<std::uint64_t> limit;
  bool json = false;

  void add_flags(std::vector<ctl::Flag>& flags) {
    flags.insert(
        flags.end(),
        {{"--filter", "EXPR", &filter, "Only the events that pass, such as 'stock == \"AAPL\"'"},
         {"--follow", "order", &follow, "Judge an order at its add, and keep its later events"},
         {"--include", "status", &include, "Also market-wide events, and the symbols' own status"},
         {"--limit", "N", &limit, "Stop after this many events"},
         {"--json", "", &json, "Print each event as a JSON object"}});
  }

  [[nodiscard]] Result<bool> includes_status() const {
    if (include && *include != "status")
      return fail("--include takes 'status', not '{}'", *include);
    return include.has_value();
  }
};

}  // namespace penstock::penctl
