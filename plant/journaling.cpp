#include "plant/journaling.h"

#include <absl/time/time.h>

#include <cctype>

#include "plant/plant.h"

namespace penstock::plant {
namespace {

/// With any of the ways to write it that RFC 3339 allows, and without the seconds too.
std::optional<Duration> since_epoch(std::string text) {
  constexpr std::size_t kDateSize = 10;
  if (text.size() > kDateSize && text[kDateSize] == ' ') text[kDateSize] = 'T';
  for (const char* form : {"%Y-%m-%dT%H:%M:%E*S%Ez", "%Y-%m-%dT%H:%M%Ez"}) {
    absl::Time time;
    if (absl::ParseTime(form, text, &time, nullptr) && std::isdigit(text.front() & 0xFF) != 0) {
      return Duration{absl::ToUnixNanos(time)};
    }
  }
  return std::nullopt;
}

bool looks_like_clock(std::string_view text) {
  return text.find(':') <= 2 && text.find_first_not_of("0123456789:.") == std::string_view::npos;
}

}  // namespace

Result<Start> parse_start(std::string_view text) {
  if (text == "start") return start::Oldest{};
  if (looks_like_clock(text)) {
    const auto time = since_epoch(
        fmt::format("1970-01-01T{}{}Z", text[0] != ':' && text[1] == ':' ? "0" : "", text));
    if (time) return start::TimeOfDay{*time};
    return fail("'{:.60}' is not a time of day; write one as 09:30 or 09:30:00.5", text);
  }
  if (const auto moment = since_epoch(std::string{text})) return start::Moment{*moment};
  if (since_epoch(std::string{text} + "Z")) {
    return fail("'{:.60}' needs its zone: add Z for UTC, or an offset such as -05:00", text);
  }
  if (const Result<Place> place = parse_place(text))
    return start::Number{place->session, place->number};
  if (const Result<Duration> ago = parse_duration(text); ago && *ago != Duration::zero())
    return start::Ago{*ago};
  return fail(
      "'{:.60}' is not a place in a journal; write an event's number, SESSION:N, a time of day "
      "(09:30:00), a moment (2026-01-30T14:30:00Z), how long ago (10m), or start",
      text);
}

}  // namespace penstock::plant
