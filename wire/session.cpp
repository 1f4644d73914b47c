#include "wire/session.h"

#include <xxhash.h>

#include <algorithm>

namespace penstock::wire {
namespace {

/// 0 for an empty event, which holds the place of one that was lost and so proves nothing.
std::uint32_t fingerprint(Bytes event) {
  if (event.empty()) return 0;
  return static_cast<std::uint32_t>(XXH3_64bits(event.data(), event.size())) | 1U;
}

}  // namespace

void Session::begin(const SessionName& name, Sequence first, Instant now) {
  partings_.front() = {next_, now};
  std::shift_right(partings_.begin(), partings_.end(), 1);
  std::shift_right(recent_names_.begin(), recent_names_.end(), 1);
  recent_names_.front() = name;
  ++ordinal_;
  began_ = now;
  is_open_ = true;
  first_ = next_ = first;
  fingerprints_.fill(0);
}

void Session::remember(std::span<const Bytes> events) {
  const std::size_t at = next_ - first_;
  std::ranges::transform(events.first(std::min(events.size(), kRemembered - at)),
                         fingerprints_.begin() + at, fingerprint);
}

std::uint64_t Session::ordinal_of(const SessionName& name) const {
  const auto used = std::span{recent_names_}.first(std::min(ordinal_, recent_names_.size()));
  const auto found = std::ranges::find(used, name);
  return found != used.end() ? ordinal_ - (found - used.begin()) : 0;
}

std::optional<Session::Parting> Session::parting_of(std::uint64_t ordinal) const {
  const std::uint64_t age = ordinal_ - ordinal;
  if (ordinal == 0 || age == 0 || age >= partings_.size()) return std::nullopt;
  return partings_[age];
}

Session::Likeness Session::likeness(const Packet& packet) const {
  Likeness likeness = Likeness::kUnknown;
  const Sequence end = std::min({packet.end(), next_, first_ + kRemembered});
  for (Sequence each = std::max(packet.first, first_); each < end; each = each + 1) {
    const std::uint32_t known = fingerprints_[each - first_];
    const std::uint32_t seen = fingerprint(packet.events[each - packet.first]);
    if (known == 0 || seen == 0) continue;
    if (known != seen) return Likeness::kDifferent;
    likeness = Likeness::kSame;
  }
  return likeness;
}

}  // namespace penstock::wire
