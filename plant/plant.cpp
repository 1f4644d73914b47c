#include "plant/plant.h"

#include <algorithm>
#include <charconv>
#include <span>
#include <tuple>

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

std::string_view to_string(Publishers publishers) {
  return publishers == Publishers::kAnyone ? "anyone" : "registered";
}

Result<Publishers> parse_publishers(std::string_view text) {
  for (const Publishers each : {Publishers::kAnyone, Publishers::kRegistered}) {
    if (to_string(each) == text) return each;
  }
  return fail("expected anyone or registered, not '{}'", text);
}

Channel Channel::as_run_here() const {
  Channel own = *this;
  if (!route) return own;
  if (!route->has_lines) {
    own.listen.clear();
    own.via.clear();
    own.via_b.reset();
    own.recover_from.reset();
  }
  if (!route->is_home) {
    own.derived.reset();
    own.journal.reset();
  }
  return own;
}

bool Channel::can_become(Channel other) const {
  if (derived && other.derived) other.derived = derived;
  if (journal && other.journal) other.journal = journal;
  other.admission = admission;
  if (cluster && other.cluster && route && other.route) {
    const auto fixed_parts = [](const Channel& each) {
      const Route& own = each.route.value();
      // Any appliance can come to lead a channel that takes publishers.
      return std::tuple{each.cluster.value().id,
                        each.cluster.value().routing,
                        own.self,
                        own.listen,
                        own.key,
                        own.is_home || own.takes_publishers};
    };
    if (fixed_parts(*this) != fixed_parts(other)) return false;
    other.cluster = cluster;
    other.route = route;
  }
  return other == *this;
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

bool Channel::derives_from(std::string_view source) const {
  return derived && std::ranges::count(derived->from, source) != 0;
}

std::vector<const Channel*> sources_first(const std::vector<const Channel*>& channels) {
  std::map<std::string_view, const Channel*> waiting;
  for (const Channel* each : channels) waiting[each->name] = each;
  std::vector<const Channel*> ordered;
  const auto add = [&](const auto& add_next, const Channel& channel) -> void {
    waiting.erase(channel.name);
    for (const std::string& name :
         channel.derived ? std::span{channel.derived->from} : std::span<const std::string>{}) {
      if (const auto source = waiting.find(name); source != waiting.end()) {
        add_next(add_next, *source->second);
      }
    }
    ordered.push_back(&channel);
  };
  for (const Channel* each : channels) {
    if (std::ranges::count(ordered, each) == 0) add(add, *each);
  }
  return ordered;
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
