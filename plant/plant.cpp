#include "plant/plant.h"

#include <charconv>

namespace penstock::plant {

std::string_view to_string(Framing framing) {
  if (framing == Framing::kNative) return "native";
  return framing == Framing::kIexTp ? "iextp" : "moldudp64";
}

std::string_view to_string(OnGap on_gap) { return on_gap == OnGap::kSkip ? "skip" : "continue"; }

std::string_view to_string(OnFull on_full) {
  if (on_full == OnFull::kDrop) return "drop";
  return on_full == OnFull::kConflate ? "conflate" : "close";
}

Result<Framing> parse_framing(std::string_view text) {
  for (const Framing framing : {Framing::kNative, Framing::kMoldUdp64, Framing::kIexTp}) {
    if (text == to_string(framing)) return framing;
  }
  return fail("'{}' is not a framing; write native, moldudp64 or iextp", text);
}

Result<OnGap> parse_on_gap(std::string_view text) {
  for (const OnGap on_gap : {OnGap::kSkip, OnGap::kContinue}) {
    if (text == to_string(on_gap)) return on_gap;
  }
  return fail("'{}' is not a way to pass on a gap; write skip or continue", text);
}

Result<OnFull> parse_on_full(std::string_view text) {
  for (const OnFull on_full : {OnFull::kDrop, OnFull::kConflate, OnFull::kClose}) {
    if (text == to_string(on_full)) return on_full;
  }
  return fail("'{}' is not a policy for a full queue; write drop, conflate or close", text);
}

Result<Place> parse_place(std::string_view text) {
  constexpr std::size_t kLongestSession = 10;
  const std::size_t start = text.rfind(':') + 1;
  Place place{.session = std::string{text.substr(0, start == 0 ? 0 : start - 1)}};
  const auto [end, error] = std::from_chars(text.begin() + start, text.end(), place.number);
  const bool has_number =
      error == std::errc{} && end == text.end() && place.number != 0 && place.number <= INT64_MAX;
  if (has_number && start != 1 && place.session.size() <= kLongestSession) return place;
  return fail(
      "'{:.60}' is not a place in a feed; write an event's number from 1, or SESSION:N with a "
      "session of up to {} characters",
      text, kLongestSession);
}

std::set<std::string_view> Change::subscriptions() const {
  std::set<std::string_view> names{remove_subscriptions.begin(), remove_subscriptions.end()};
  for (const Subscription& each : put_subscriptions) names.insert(each.name);
  return names;
}

bool Change::leave_out(const std::set<std::string_view>& names) {
  const std::size_t before = subscription_count();
  std::erase_if(remove_subscriptions,
                [&](const std::string& name) { return names.contains(name); });
  std::erase_if(put_subscriptions,
                [&](const Subscription& each) { return names.contains(each.name); });
  return subscription_count() != before;
}

}  // namespace penstock::plant
