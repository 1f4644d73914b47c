#include "base/clock.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace penstock {
namespace {

using namespace std::chrono_literals;

struct Unit {
  std::string_view name;
  Duration length;
};

constexpr std::array<Unit, 8> kUnits{{{"h", 1h},
                                      {"m", 1min},
                                      {"min", 1min},
                                      {"s", 1s},
                                      {"ms", 1ms},
                                      {"us", 1us},
                                      {"µs", 1us},
                                      {"ns", 1ns}}};

}  // namespace

Result<Duration> parse_duration(std::string_view text) {
  if (text == "0") return Duration::zero();
  double number = 0;
  const auto [end, error] =
      std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  std::string_view name{end, text.end()};
  if (name.starts_with(' ')) name.remove_prefix(1);
  const auto* unit = std::ranges::find(kUnits, name, &Unit::name);
  if (error != std::errc{} || unit == kUnits.end() || !(number >= 0)) {
    return fail(
        "'{}' is not a duration; write a number and a unit (ns, us, ms, s, m, h), as in 50ms",
        text);
  }
  const double nanoseconds = number * static_cast<double>(unit->length.count());
  if (nanoseconds > static_cast<double>(kMaxDuration.count())) {
    return fail("'{}' is longer than the limit of {}", text, format_duration(kMaxDuration));
  }
  return Duration{std::llround(nanoseconds)};
}

std::string format_duration(Duration duration) {
  if (duration == Duration::zero()) return "0s";
  const auto* unit = std::ranges::find_if(
      kUnits, [&](const Unit& each) { return duration % each.length == Duration::zero(); });
  return fmt::format("{}{}", duration / unit->length, unit->name);
}

}  // namespace penstock
