#include "wire/holes.h"

#include <algorithm>

namespace penstock::wire {
namespace {

constexpr Duration kFirstRetry = std::chrono::milliseconds{2};
constexpr std::uint64_t kLargestPart = 4096;

}  // namespace

Holes::Holes(Settings settings) : settings_{settings} { holes_.reserve(kCapacity); }

void Holes::restart(Sequence first) {
  holes_.clear();
  known_end_ = first;
}

void Holes::miss_all_from(Sequence first, Instant now) {
  const Sequence end = known_end_;
  restart(first);
  expect(end, now);
}

void Holes::forget_before(Sequence next) {
  remove(Sequence{}, next);
  known_end_ = std::max(known_end_, next);
}

void Holes::expect(Sequence end, Instant ask_at) {
  if (end <= known_end_) return;
  if (holes_.size() < kCapacity) holes_.push_back({.first = known_end_, .ask_at = ask_at});
  holes_.back().end = known_end_ = end;
}

std::uint64_t Holes::fill_out_of_turn(const Packet& packet, Instant now) {
  expect(packet.first, now + settings_.grace);
  const std::uint64_t filled = remove(packet.first, packet.end());
  const std::uint64_t beyond = std::max(packet.end(), known_end_) - known_end_;
  known_end_ = known_end_ + beyond;
  return filled + beyond;
}

std::uint64_t Holes::remove(Sequence first, Sequence end) {
  if (first == end) return 0;
  auto hole = first_ending_after(first);
  std::uint64_t removed = 0;
  if (hole != holes_.end() && hole->first < first) {
    if (end < hole->end) {
      if (holes_.size() == kCapacity) return end - first;
      Hole front = *hole;
      front.end = first;
      hole->first = end;
      holes_.insert(hole, front);
      return end - first;
    }
    removed = hole->end - first;
    hole++->end = first;
  }
  const auto first_whole = hole;
  for (; hole != holes_.end() && hole->end <= end; ++hole) removed += hole->end - hole->first;
  if (hole != holes_.end() && hole->first < end) {
    removed += end - hole->first;
    hole->first = end;
  }
  holes_.erase(first_whole, hole);
  return removed;
}

void Holes::note_reply(const Packet& packet, Instant now) {
  const auto hole = first_ending_after(packet.first);
  if (packet.events.empty() || hole == holes_.end()) return;
  if (hole->first != packet.first || hole->tries == 0) return;
  // A reply to a repeated request could be to either.
  if (hole->tries == 1) round_trip_ += (now - hole->asked_at - round_trip_) / 4;
  const std::uint64_t count = packet.events.size();
  if (packet.end() < hole->end) {
    part_size_ = count - count / 8;
    hole->tries = 0;
    hole->ask_at = now;
  } else if (count >= part_size_) {
    part_size_ = std::min(part_size_ + 1, kLargestPart);
  }
}

std::optional<Holes::Request> Holes::next_request(Instant now) {
  for (std::size_t i = 0; i < std::min(holes_.size(), kWindow); ++i) {
    if (now < holes_[i].ask_at) continue;
    if (holes_[i].end - holes_[i].first > part_size_ && holes_.size() < kCapacity) {
      const Hole rest{holes_[i].first + part_size_, holes_[i].end, now};
      holes_[i].end = rest.first;
      holes_.insert(holes_.begin() + static_cast<std::ptrdiff_t>(i) + 1, rest);
    }
    Hole& hole = holes_[i];
    hole.asked_at = now;
    hole.ask_at = now + retry_after(hole.tries);
    const std::uint64_t count = std::min(hole.end - hole.first, kLargestPart);
    return Request{hole.first, static_cast<std::uint16_t>(count), hole.tries++};
  }
  return std::nullopt;
}

Instant Holes::deadline() const {
  Instant earliest = kNever;
  for (const Hole& hole : std::span{holes_}.first(std::min(holes_.size(), kWindow))) {
    earliest = std::min(earliest, hole.ask_at);
  }
  return earliest;
}

Holes::Iterator Holes::first_ending_after(Sequence number) {
  return std::ranges::upper_bound(holes_, number, {}, &Hole::end);
}

Duration Holes::retry_after(unsigned tries) const {
  const Duration backed_off = kFirstRetry * (1 << std::min(tries, 8U));
  return std::max(2 * round_trip_, std::min(backed_off, settings_.longest_retry));
}

}  // namespace penstock::wire
