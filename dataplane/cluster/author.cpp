#include "dataplane/cluster/author.h"

#include <algorithm>

#include "dataplane/stream/session_name.h"

namespace penstock::dataplane {

using wire::cluster::kMaxEntrySize;
using wire::cluster::Log;
using wire::cluster::Strand;

void Author::take_over(wire::cluster::Place place) {
  term_ = place.term;
  end_ = place.position;
  for (Strand& strand : braid_.strands) strand.log().begin_term(place);
  restate(with_feed(braid_.first_log().state()));
}

void Author::begin_list(std::uint64_t term, bool keeps_all) {
  term_ = term;
  end_ = 0;
  keeps_all_ = keeps_all;
  Seats complete_for = Seats::all();
  if (!keeps_all) complete_for.remove(wire::cluster::kEverything);
  for (Strand& strand : braid_.strands) strand.log().restart({term, 0}, complete_for, {});
  sieve_.forget();
  const State waiting{.origin = hash_of({term})};
  restate(with_feed(braid_.fanout.has_begun_streams() ? with_session(waiting) : waiting));
}

void Author::take_up(const TrunkPlan& plan) {
  has_interests_ = plan.interests != 0;
  if (has_interests_) sieve_.end_bypass(plan.followers);
  for (Strand& strand : braid_.strands) strand.log().revise(plan.interests);
}

void Author::add(const Step& step) {
  if (const auto* events = std::get_if<step::Events>(&step))
    return add_events(events->burst.events);
  const State before = braid_.first_log().state();
  State state = with_feed(before);
  if (const auto* beginning = std::get_if<step::BeginSession>(&step)) {
    if (beginning->is_feeds_own) sieve_.forget();
    if (state.phase != State::Phase::kWaiting) state.origin = hash_of({term_, end_});
    state = with_session(state);
  }
  // A channel that closes here may go on elsewhere, so its session is not over.
  if (const auto* ending = std::get_if<step::EndSession>(&step);
      ending != nullptr && !ending->is_last) {
    state.phase = State::Phase::kEnded;
  }
  if (state != before) restate(state);
}

void Author::add_gap(std::uint64_t count) {
  State state = braid_.first_log().state();
  state.next_number += count;
  append({.wanted_by = Seats::all(), .number = count, .kind = Entry::Kind::kGap}, {},
         braid_.first_log());
  ++number_;
  restate(state);
}

std::size_t Author::add_repeats(std::span<const Bytes> events, FormatId format) {
  const std::uint64_t next = std::max(braid_.seen.next_of(publisher_), number_);
  const std::size_t count = std::min<std::uint64_t>(events.size(), next - number_);
  if (count == 0) return 0;
  const State state = braid_.first_log().state();
  for (const Bytes event : events.first(count)) {
    append({.wanted_by = Seats::all(),
            .publisher = publisher_,
            .number = number_++,
            .format = short_name_of(format)},
           event, braid_.first_log());
  }
  restate(state);
  return count;
}

void Author::add_events(std::span<const schemas::Event> events) {
  if (!has_interests_) sieve_.note_bypass();
  const bool is_split = braid_.strands.size() > 1;
  const bool sifts = has_interests_ && std::ranges::any_of(braid_.strands, [](const Strand& each) {
                       return each.matches();
                     });
  const std::span<const Seats> wanted_by = sifts ? sieve_.sift(events) : std::span<const Seats>{};
  State state = braid_.first_log().state();
  const wire::cluster::Position first = end_;
  for (std::size_t i = 0; i < events.size(); ++i) {
    const schemas::Event& event = events[i];
    Strand& strand = is_split ? braid_.strands[strand_of(event)] : braid_.strands.front();
    const Entry entry{.wanted_by = sifts && strand.matches() ? wanted_by[i] : Seats::all(),
                      .publisher = publisher_,
                      .number = publisher_ != 0 ? number_++ : 0,
                      .format = short_name_of(event.format().id()),
                      .resolved_text = event.resolved_text,
                      .is_resolved = event.resolved != schemas::kNoField};
    append(entry, event.bytes, strand.log());
    braid_.itinerary.events[i] = Braid::whereabouts_of(entry, {term_, end_ - 1}, state.origin);
  }
  if (publisher_ != 0) braid_.seen.next_of(publisher_) = number_;
  // Numbers follow from positions, unless an event has taken several.
  state.next_number += events.size();
  end_ - first != events.size() ? restate(state) : finish();
}

void Author::append(Entry entry, Bytes bytes, Log& log) {
  if (!keeps_all_ && entry.wanted_by.empty()) {
    ++end_;
    return;
  }
  if (bytes.size() > kMaxEntrySize) {
    for (entry.kind = Entry::Kind::kFirstPart; bytes.size() > kMaxEntrySize;
         entry.kind = Entry::Kind::kPart) {
      entry.position = end_++;
      log.append(entry, bytes.first(kMaxEntrySize));
      bytes = bytes.subspan(kMaxEntrySize);
    }
    entry.kind = Entry::Kind::kLastPart;
  }
  entry.position = end_++;
  log.append(entry, bytes);
}

void Author::restate(State state) {
  std::array<std::byte, wire::cluster::kMaxStateSize> bytes{};
  append({.wanted_by = Seats::all(), .kind = Entry::Kind::kState},
         {bytes.data(), write(bytes.data(), state)}, braid_.first_log());
  finish();
}

void Author::finish() {
  for (Strand& strand : braid_.strands) strand.log().extend_to(end_);
  braid_.itinerary.next = {term_, end_};
}

Author::State Author::with_session(State state) const {
  state.phase = State::Phase::kOpen;
  state.name = braid_.fanout.name();
  state.next_number = braid_.fanout.next_number();
  return state;
}

Author::State Author::with_feed(State state) const {
  const FeedState& feed = braid_.fanout.feed();
  state.is_live = feed.is_live;
  state.iex_header = {.protocol = feed.iex_header.protocol,
                      .channel = feed.iex_header.channel,
                      .send_time = feed.iex_header.send_time};
  return state;
}

std::size_t Author::strand_of(const schemas::Event& event) const {
  return hash_of({keys_.of(event).front()}) % braid_.strands.size();
}

FormatId Author::short_name_of(FormatId format) const {
  return format == braid_.schema.format->id() ? FormatId{} : format;
}

}  // namespace penstock::dataplane
