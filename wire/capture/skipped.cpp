#include "wire/capture/skipped.h"

#include <fmt/core.h>

#include <numeric>
#include <string_view>

namespace penstock::wire::capture {
namespace {

constexpr std::array<std::string_view, Skipped::kReasons> kWords{
    "of an unknown link type",
    "not IPv4",
    "not UDP",
    "fragmented",
    "cut by the snap length",
    "with a bad IP or UDP header",
    "neither MoldUDP64 nor IEX-TP",
    "MoldUDP64 instead of IEX-TP",
    "IEX-TP instead of MoldUDP64",
    "to other destinations",
};

}  // namespace

std::uint64_t Skipped::total() const {
  return std::accumulate(counts_.begin(), counts_.end(), std::uint64_t{0});
}

std::string Skipped::describe() const {
  std::string text = fmt::format("skipped {} packet{}", total(), total() == 1 ? "" : "s");
  char separator = ':';
  for (std::size_t reason = 0; reason < kReasons; ++reason) {
    if (counts_[reason] == 0) continue;
    text += fmt::format("{} {} {}", separator, counts_[reason], kWords[reason]);
    separator = ',';
  }
  return text;
}

}  // namespace penstock::wire::capture
