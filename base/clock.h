#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "base/result.h"

namespace penstock {

using Duration = std::chrono::nanoseconds;
/// Logic is handed its time. Only a program's outer loop reads `Clock::now()`.
using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;

inline constexpr Instant kNever = Instant::max();
inline constexpr Duration kMaxDuration = std::chrono::hours{24 * 366};

/// Reads a number and a unit, such as `50ms` or `1.5 s`. Units: ns, us, ms, s, m, h.
Result<Duration> parse_duration(std::string_view text);

/// The duration in the largest unit that keeps it whole.
std::string format_duration(Duration duration);

}  // namespace penstock
