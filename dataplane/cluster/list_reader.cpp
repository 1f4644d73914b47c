#include "dataplane/cluster/list_reader.h"

#include <algorithm>

#include "dataplane/stream/session_name.h"

namespace penstock::dataplane {

using wire::cluster::Log;
using wire::cluster::Strand;

namespace {

constexpr std::size_t kEntriesInOneRead = 2048;

}  // namespace

bool ListReader::read(Instant now) {
  find_footing();
  if (!has_footing_) return false;
  const auto [term, limit] = horizon();
  term_ = term;
  is_stalled_ = false;
  if (position_ >= limit) return false;
  const std::size_t strands = braid_.strands.size();
  for (std::size_t i = 0; i < strands; ++i) {
    bookmarks_[i].index = braid_.strands[i].log().find(position_, bookmarks_[i].index);
  }
  for (std::size_t left = kEntriesInOneRead; position_ < limit && !is_stalled_ && left != 0;
       --left) {
    std::size_t first = 0;
    position_ = limit;
    for (std::size_t i = 0; i < strands; ++i) {
      const Log& log = braid_.strands[i].log();
      if (bookmarks_[i].index == log.newest() || log[bookmarks_[i].index].position >= position_)
        continue;
      position_ = log[bookmarks_[i].index].position;
      first = i;
    }
    if (position_ == limit) break;
    is_stalled_ = !take(braid_.strands[first], bookmarks_[first].index, now);
    position_ += is_stalled_ ? 0 : 1;
    bookmarks_[first].index += is_stalled_ ? 0 : 1;
  }
  finish_burst();
  if (settings_.delivers)
    braid_.fanout.skip_to(state_.next_number + (position_ - std::min(position_, stated_at_)));
  return position_ < limit && !is_stalled_;
}

/// A log that has restarted, or has had to drop what was not read, leaves a gap.
void ListReader::find_footing() {
  const wire::cluster::Place end = braid_.first_log().end();
  Position floor = 0;
  bool is_one_term = end.term != 0;
  for (std::size_t i = 0; Strand & strand : braid_.strands) {
    Log& log = strand.log();
    position_ = std::min(position_, log.take_cut());
    has_footing_ &= std::exchange(bookmarks_[i++].restarts, log.restarts()) == log.restarts();
    floor = std::max(floor, log.floor());
    is_one_term &= log.end().term == end.term;
  }
  has_footing_ &= position_ >= floor;
  if (has_footing_ || !is_one_term || end.position < floor) return;

  has_footing_ = true;
  next_part_.reset();
  if (floor == 0) {  // a new list, which says for itself how it begins
    position_ = 0;
    return break_off();
  }
  skip_to(end);
}

void ListReader::skip_to(wire::cluster::Place end) {
  const State state = braid_.first_log().state();
  const std::uint64_t reached = state_.next_number + (position_ - std::min(position_, stated_at_));
  // Streams that were waiting for a session have missed its beginning.
  const bool were_waiting = state_.origin != 0 && state_.phase != State::Phase::kOpen;
  State entered = state;
  // One that has come and gone meanwhile is opened, so that there is somewhere to say so.
  const bool knows_end = state.origin == state_.origin && state_.phase == State::Phase::kEnded;
  if (were_waiting && state.phase == State::Phase::kEnded && !knows_end)
    entered.phase = State::Phase::kOpen;
  if (state.origin != state_.origin) {
    break_off();
  } else {
    add_gap(std::max(state.next_number, reached + 1) - reached);
  }
  stated_at_ = position_ = end.position;
  braid_.itinerary.next = {end.term, position_};
  enter(entered);
  if (were_waiting && braid_.fanout.recorder() == nullptr) add_gap(1);
  enter(state);
}

wire::cluster::Place ListReader::horizon() const {
  wire::cluster::Place least{UINT64_MAX, UINT64_MAX};
  for (const Strand& strand : braid_.strands) least = std::min(least, strand.log().end());
  for (const Strand& strand : braid_.strands) {
    if (const auto era = strand.log().era_after(least.term))
      least.position = std::min(least.position, era->start);
  }
  return least;
}

bool ListReader::take(const Strand& strand, Log::Index index, Instant now) {
  const Log& log = strand.log();
  const Entry& entry = log[index];
  if (entry.kind == Entry::Kind::kGap) {
    add_gap(entry.number);
  } else if (entry.kind == Entry::Kind::kState) {
    finish_burst();
    stated_at_ = entry.position + 1;
    enter(wire::cluster::read_state(log.bytes_of(index)));
  } else {
    // Even for an event that only passes through, as those beyond will ask for its layout.
    const FormatId format = braid_.format_of(entry);
    const schemas::Binding* binding = braid_.fanout.plan().binding_of(format);
    if (binding == nullptr && formats_.pursue(format, strand, post_, now)) return false;
    const bool is_wanted =
        entry.wanted_by.has(settings_.self) || braid_.fanout.recorder() != nullptr;
    if (settings_.delivers && is_wanted) deliver(entry, log.bytes_of(index), binding);
  }
  return true;
}

void ListReader::deliver(const Entry& entry, Bytes bytes, const schemas::Binding* binding) {
  const std::optional<Bytes> whole =
      entry.kind == Entry::Kind::kEvent ? bytes : assemble(entry, bytes);
  if (!whole || (entry.publisher != 0 && !braid_.seen.add(entry.publisher, entry.number))) return;
  Fanout& fanout = braid_.fanout;
  if (binding == nullptr || whole->size() > settings_.max_event) return add_gap(1);
  const schemas::Event event = braid_.event_of(entry, *whole, *binding);
  if (event.layout == nullptr) return fanout.add_malformed();
  braid_.itinerary.events[fanout.reader().events().size()] =
      Braid::whereabouts_of(entry, {term_, entry.position}, state_.origin);
  fanout.add(event);
  if (entry.kind != Entry::Kind::kEvent) finish_burst();
}

/// Parts whose first was missed are of an event from before a gap, or before anyone here asked.
std::optional<Bytes> ListReader::assemble(const Entry& entry, Bytes part) {
  if (entry.kind == Entry::Kind::kFirstPart) {
    large_size_ = 0;
  } else if (next_part_ != entry.position || large_size_ + part.size() > large_.size()) {
    return std::nullopt;
  }
  std::copy_n(part.data(), part.size(), large_.begin() + large_size_);
  large_size_ += part.size();
  next_part_ = entry.position + 1;
  if (entry.kind != Entry::Kind::kLastPart) return std::nullopt;
  return Bytes{large_.begin(), large_size_};
}

void ListReader::enter(const State& state) {
  const State before = std::exchange(state_, state);
  // A new home may have taken over before it had heard that the session began.
  const bool is_same = state.origin == before.origin;
  if (is_same && state.phase == State::Phase::kWaiting) state_.phase = before.phase;
  if (!settings_.delivers) return;
  Fanout& fanout = braid_.fanout;
  fanout.feed().iex_header = state.iex_header;
  if (state.phase == State::Phase::kOpen && !(is_same && fanout.is_in_session())) {
    begin_session(state);
  }
  if (state.phase == State::Phase::kEnded && fanout.is_in_session()) fanout.end_session();
}

/// A standby's journal must show what it has missed while it was away.
void ListReader::begin_session(const State& state) {
  Fanout& fanout = braid_.fanout;
  std::uint64_t first = state.next_number;
  if (const Recorder* recorder = fanout.recorder()) {
    const journal::Head& kept = recorder->state();
    const bool goes_on = kept.is_in_session && kept.name == state.name;
    first = std::min(first, goes_on ? kept.number : 1);
    if (!goes_on) add_gap(1);
  }
  fanout.begin_session(hash_of({settings_.salt, state.origin, ++sessions_}), state.name, first);
  fanout.begin_streams();
  if (first != state.next_number) add_gap(state.next_number - first);
}

void ListReader::break_off() {
  if (state_.phase == State::Phase::kOpen) {
    add_gap(1);
    if (settings_.delivers) braid_.fanout.cut_session();
  }
  state_ = {};
}

void ListReader::skip_own_list() {
  for (std::size_t i = 0; Strand & strand : braid_.strands) {
    strand.log().take_cut();
    bookmarks_[i++].restarts = strand.log().restarts();
  }
  stated_at_ = position_ = braid_.first_log().end().position;
  state_ = braid_.first_log().state();
  has_footing_ = true;
}

void ListReader::add_gap(std::uint64_t count) {
  if (!settings_.delivers || !braid_.fanout.is_in_session()) return;
  lost_.add(count);
  braid_.fanout.add_gap(count);
}

void ListReader::finish_burst() {
  if (!settings_.delivers) return;
  braid_.fanout.finish_burst();
  outbox_.settle();
  braid_.itinerary.next = {term_, position_};
}

}  // namespace penstock::dataplane
