#include "wire/session.h"

#include <xxhash.h>

#include <algorithm>

namespace penstock::wire {
namespace {

std::uint32_t fingerprint(Bytes event) {
  return static_cast<std::uint32_t>(XXH3_64bits(event.data(), event.size())) | 1U;
}

}  // namespace

void Session::begin(const SessionName& name, Sequence first, Instant now) {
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

bool Session::was_recently_named(const SessionName& name) const {
  const auto used = std::span{recent_names_}.first(std::min(ordinal_, recent_names_.size()));
  return std::ranges::find(used, name) != used.end();
}

Session::Likeness Session::likeness(const Packet& packet) const {
  Likeness likeness = Likeness::kUnknown;
  const Sequence end = std::min({packet.end(), next_, first_ + kRemembered});
  for (Sequence each = std::max(packet.first, first_); each < end; each = each + 1) {
    const std::uint32_t known = fingerprints_[each - first_];
    if (known == 0) continue;
    if (known != fingerprint(packet.events[each - packet.first])) return Likeness::kDifferent;
    likeness = Likeness::kSame;
  }
  return likeness;
}

}  // namespace penstock::wire
