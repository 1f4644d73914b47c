#include "ctl/penctl/flags/flow_flags.h"

#include <algorithm>
#include <climits>

#include "base/number.h"

namespace penstock::penctl {

Result<std::uint64_t> parse_count(std::string_view text) {
  if (const auto count = number_in<std::uint64_t>(text)) return *count;
  return fail("'{:.40}' is not a whole number in digits alone", text);
}

Flag conflate_flag(plant::Flow& flow) {
  return {"--conflate", "DURATION", parsed(&flow.conflate, parse_duration),
          "Send only the latest event of each key, once in this time"};
}

void add_flow_flags(std::vector<Flag>& flags, plant::Flow& flow) {
  const auto parse_priority = [](std::string_view text) {
    return parse_count(text).map([](std::uint64_t count) {
      return static_cast<unsigned>(std::min<std::uint64_t>(count, UINT_MAX));
    });
  };
  flags.insert(
      flags.end(),
      {{"--rate", "EVENTS_A_SECOND", parsed(&flow.rate, parse_count),
        "The most to send (default: no limit)"},
       {"--priority", "0-7", parsed(&flow.priority, parse_priority),
        "A higher one goes first when the port is full (default: 0)"},
       {"--max-queue", "EVENTS", parsed(&flow.max_queue, parse_count),
        fmt::format("How many may wait for the rate or the port (default: {})", flow.max_queue)},
       {"--on-full", "drop|conflate|close", parsed(&flow.on_full, plant::parse_on_full),
        "What to do when more than that wait (default: drop the oldest)"},
       conflate_flag(flow)});
}

Flag AtSeq::flag() {
  const auto parse = [](std::string_view text) {
    return plant::parse_place(text).map([&](const plant::Place&) { return std::string{text}; });
  };
  return {"--at-seq", "[SESSION:]N", parsed(&place_, parse),
          "Book the change for just before this event of the feed, so that twins make it alike"};
}

std::string AtSeq::added_to(const std::string& path) const {
  return place_.empty() ? path : fmt::format("{}?at_seq={}", path, client::escaped(place_));
}

}  // namespace penstock::penctl
