#include "wire/cluster/log.h"

#include <bit>
#include <utility>

#include "wire/cluster/message.h"

namespace penstock::wire::cluster {

Log::Log(std::size_t budget)
    : slots_{std::bit_floor(budget * 3 / 4 / sizeof(Slot)), Paging::kDense},
      bytes_{std::bit_floor(budget - slots_.size() * sizeof(Slot)), Paging::kDense} {}

void Log::restart(Place place, Seats complete_for, const State& state) {
  oldest_ = newest_;
  floor_ = end_ = stated_at_ = revised_at_ = covered_since_ = place.position;
  eras_.front() = {place.term, place.position};
  era_count_ = 1;
  state_ = state;
  revision_ = 0;
  covered_ = {};
  cover(complete_for);
  ++restarts_;
  ++edition_;
}

void Log::cut_at(Position position) {
  newest_ = find(position, newest_);
  end_ = position;
  for (Position* each : {&floor_, &covered_since_, &revised_at_, &stated_at_, &cut_}) {
    *each = std::min(*each, position);
  }
  for (Position& from : covered_from_) from = std::min(from, position);
  for (Era& era : eras_) era.start = std::min(era.start, position);
  ++edition_;
}

void Log::begin_term(Place place) {
  // What it lacks below its floor is a loss to its readers, like any other.
  if (place.position < floor_) return restart(place, covered_, state_);
  cut_at(place.position);
  if (era_count_ == eras_.size()) {
    std::shift_left(eras_.begin(), eras_.end(), 1);
    --era_count_;
    floor_ = std::max(floor_, eras_.front().start);
  }
  eras_[era_count_++] = {place.term, place.position};
}

bool Log::go_back_to_term(std::uint64_t term) {
  const auto known = std::span{eras_}.first(era_count_);
  const auto found = std::ranges::find(known, term, &Era::term);
  if (found == known.end()) return false;
  if (found + 1 == known.end()) return true;
  if (found[1].start < floor_) return false;
  cut_at(found[1].start);
  era_count_ = found + 1 - known.begin();
  return true;
}

void Log::append(const Entry& entry, Bytes bytes) {
  const std::size_t mask = bytes_.size() - 1;
  if ((head_ & mask) + bytes.size() > bytes_.size()) head_ = (head_ | mask) + 1;
  const std::uint64_t place = std::exchange(head_, head_ + padded(bytes.size()));
  while (oldest_ != newest_ &&
         (newest_ - oldest_ == slots_.size() || head_ - slot(oldest_).place > bytes_.size())) {
    floor_ = std::max(floor_, slot(oldest_++).entry.position + 1);
  }
  std::copy_n(bytes.data(), bytes.size(), &bytes_[place & mask]);
  slot(newest_++) = {entry, place, bytes.size()};
  end_ = entry.position + 1;
  if (entry.kind != Entry::Kind::kState) return;
  state_ = read_state(bytes);
  stated_at_ = end_;
}

void Log::cover(Seats seats) {
  if (seats.has(kEverything)) seats = Seats::all();
  if (seats == covered_) return;
  seats.for_each([&](Seat seat) {
    if (!covered_.has(seat)) covered_since_ = covered_from_[seat] = end_;
  });
  covered_ = seats;
}

void Log::revise(std::uint64_t revision) {
  if (std::exchange(revision_, revision) != revision) revised_at_ = end_;
}

std::optional<Log::Era> Log::era_after(std::uint64_t term) const {
  for (const Era& era : std::span{eras_}.first(era_count_)) {
    if (era.term > term) return era;
  }
  return std::nullopt;
}

std::optional<Place> Log::resume(Place place) const {
  if (place.term == 0 || place.term > end().term || place.term < first_era().term) {
    return std::nullopt;
  }
  std::size_t era = era_count_ - 1;
  while (eras_[era].term > place.term) --era;
  if (era + 1 != era_count_) {
    // A term that this list never had is one whose home died before it told anyone here.
    const Position turn = eras_[era + 1].start;
    place = {eras_[era].term,
             eras_[era].term == place.term ? std::min(place.position, turn) : turn};
  }
  return place.position >= floor_ ? std::optional{place} : std::nullopt;
}

Seats Log::complete_for(Position from) const {
  Seats seats = covered_;
  if (from >= covered_since_) return seats;
  seats.for_each([&](Seat seat) {
    if (from < covered_from_[seat]) seats.remove(seat);
  });
  return seats;
}

State Log::state() const {
  State now = state_;
  now.next_number += end_ - stated_at_;
  return now;
}

Log::Index Log::find(Position position, Index hint) const {
  const auto is_before = [&](Index index) { return slot(index).entry.position < position; };
  if (hint >= oldest_ && hint <= newest_ && (hint == oldest_ || is_before(hint - 1)) &&
      (hint == newest_ || !is_before(hint))) {
    return hint;
  }
  Index low = oldest_;
  for (Index high = newest_; low != high;) {
    const Index middle = low + (high - low) / 2;
    is_before(middle) ? low = middle + 1 : high = middle;
  }
  return low;
}

bool Log::is_half_full_from(Position position) const {
  // Whatever the entries' sizes, so few cannot fill it.
  if (end_ - std::min(position, end_) < bytes_.size() / (2 * kMaxEntrySize)) return false;
  const Index first = find(position, oldest_);
  return first != newest_ &&
         (newest_ - first > slots_.size() / 2 || head_ - slot(first).place > bytes_.size() / 2);
}

}  // namespace penstock::wire::cluster
