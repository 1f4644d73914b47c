#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "base/bytes.h"
#include "base/result.h"

/// Makes up an ITCH 5.0 feed for the demo, tests and benchmarks.
namespace penstock::feedgen {

inline constexpr std::uint64_t kMaxEvents = 10'000'000'000;
inline constexpr std::uint64_t kMaxSymbols = 65'535;

struct Day {
  std::uint64_t seed = 1;
  std::uint64_t events = 1'000'000;
  /// By default one for every 500 events, from 1 to 8,000.
  std::optional<std::uint64_t> symbols;
};

/// Is handed each event, which is valid only during the call. A failure ends the day.
using Sink = std::function<Result<>(Bytes event)>;

/// Fails if the day is over a limit, or too short for the directory of its symbols.
Result<> check(const Day& day);

/// Plays a whole trading day of exactly `day.events` events. The same settings give the same bytes
/// on every platform. AAPL is the busiest symbol, and is halted once.
Result<> generate(const Day& day, const Sink& sink);

}  // namespace penstock::feedgen
