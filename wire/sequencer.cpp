#include "wire/sequencer.h"

#include <algorithm>

namespace penstock::wire {
namespace {

using Likeness = Session::Likeness;

/// A later session first seen this near its start has lost its first packets. One first seen
/// further on is being joined midway, as a channel's first session may be.
constexpr Sequence kNearTheStart{100'000};
/// No outage loses this many events, so one packet that claims so is not believed.
constexpr std::uint64_t kFarAhead = std::uint64_t{1} << 32;
/// More packets than a late repair brings in a row.
constexpr std::uint64_t kStepsOfRelapse = 8;

}  // namespace

Sequencer::Sequencer(Settings settings, Sink& sink)
    : settings_{settings},
      sink_{sink},
      lines_(settings.lines),
      waiting_{settings.reorder_bytes},
      on_trial_{settings.reorder_bytes},
      rooms_{static_cast<std::size_t>(Room::kCount) * moldudp64::kMaxEvents} {}

bool Sequencer::accept(Bytes datagram, std::size_t line, Instant now) {
  counters_.packets.add();
  const std::optional<Packet> packet = parse(datagram, Room::kArrived);
  if (!packet) {
    counters_.malformed_packets.add();
    return false;
  }
  counters_.received.add(packet->events.size());
  if (packet->events.empty()) counters_.heartbeats.add();
  if (now >= deadline()) poll(now);
  place(*packet, datagram, lines_[line], now);
  return true;
}

void Sequencer::poll(Instant now) {
  if (trial_ && now >= trial_->run.began + settings_.gap_timeout) {
    close_trial(trial_is_convincing(), trial_->run.began + settings_.gap_timeout);
  }
  while (!waiting_.empty() && now >= waiting_.earliest_arrival() + settings_.gap_timeout) {
    give_up_gap(waiting_.lowest().first);
  }
}

Instant Sequencer::deadline() const {
  const Instant gap =
      waiting_.empty() ? kNever : waiting_.earliest_arrival() + settings_.gap_timeout;
  return trial_ ? std::min(gap, trial_->run.began + settings_.gap_timeout) : gap;
}

void Sequencer::place(const Packet& packet, Bytes datagram, Line& line, Instant now) {
  if (trial_ && continue_trial(packet, datagram, line, now)) return;
  if (line.straggles(packet, session_)) {
    line.shown.extend(packet);
    return counters_.other_session.add(packet.events.size());
  }
  if (session_.ordinal() == 0) {
    begin_session(packet.session, packet.first);
  } else if (packet.session == session_.name()) {
    if (place_under_same_name(packet, datagram, line, now)) return;
  } else if (session_.was_recently_named(packet.session)) {
    return put_on_trial(packet, datagram, line, now);
  } else {
    begin_session(packet.session, packet.first <= kNearTheStart ? kFirstSequence : packet.first);
  }
  if (line.session != session_.ordinal()) line.join(session_, packet, now);
  line.shown.extend(packet);
  order(packet, datagram, Origin::kDatagram, now);
}

/// Looks for a feed that has started over without a new name. Returns true if it kept the packet.
bool Sequencer::place_under_same_name(const Packet& packet, Bytes datagram, Line& line,
                                      Instant now) {
  const bool is_in_session = line.session == session_.ordinal();
  bool is_doubtful = is_far_ahead(packet);
  if (is_in_session && packet.first < session_.next() &&
      line.starts_over(packet, session_, now, settings_.gap_timeout)) {
    if (!session_.is_open() || session_.likeness(packet) == Likeness::kDifferent) {
      begin_session(packet.session, packet.first);
    } else {
      is_doubtful = packet.end() <= session_.next();
    }
  } else if (is_in_session && has_relapsed(packet, line, now)) {
    begin_session(packet.session, line.relapse->first);
  } else if (!session_.is_open() && !packet.events.empty() && packet.end() > session_.next()) {
    begin_session(packet.session, packet.first);
    return false;
  }
  if (is_doubtful) put_on_trial(packet, datagram, line, now);
  return is_doubtful;
}

/// Catches a restart whose first packet was lost, which would otherwise pass for duplicates.
bool Sequencer::has_relapsed(const Packet& packet, Line& line, Instant now) const {
  if (packet.first >= line.shown.end || packet.end() > session_.next()) [[likely]] {
    line.relapse.reset();
  } else if (!line.relapse || packet.first < line.relapse->first ||
             session_.likeness(packet) == Likeness::kSame) {
    line.relapse = Run::from(packet, now);
  } else {
    line.relapse->extend(packet);
  }
  return line.relapse && line.relapse->steps >= kStepsOfRelapse &&
         now - line.relapse->began >= settings_.gap_timeout;
}

void Sequencer::put_on_trial(const Packet& packet, Bytes datagram, Line& line, Instant now) {
  if (trial_ && trial_->name != packet.session) close_trial(false, now);
  if (!on_trial_.hold(packet, datagram, now)) {
    close_trial(trial_is_convincing(), now);
    return place(packet, datagram, line, now);
  }
  if (!trial_) trial_ = {.name = packet.session, .run = Run::from(packet, now)};
  trial_->run.extend(packet);
  line.is_on_trial = true;
}

/// Returns true if it kept the packet. Otherwise it may have closed the trial.
bool Sequencer::continue_trial(const Packet& packet, Bytes datagram, Line& line, Instant now) {
  const bool is_restart = trial_->name == session_.name() && trial_->run.first < session_.next();
  if (!is_restart) {
    // An old name or a far number: any sign that the session lives on settles it.
    if (packet.session == session_.name() && !is_far_ahead(packet)) close_trial(false, now);
    return false;
  }
  if (packet.session != session_.name()) {
    if (!session_.was_recently_named(packet.session)) close_trial(trial_is_convincing(), now);
    return false;
  }
  if (!line.is_on_trial) return false;

  const Sequence reached = std::min(session_.next(), line.shown.end);
  const bool catches_up =
      packet.end() > reached || (packet.first == reached && packet.first > trial_->run.end);
  const bool differs = session_.likeness(packet) == Likeness::kDifferent;
  if (differs || catches_up) {
    close_trial(differs, now);
    return false;
  }
  put_on_trial(packet, datagram, line, now);
  return true;
}

/// Away from number 1, a packet or two may just be late.
bool Sequencer::trial_is_convincing() const {
  return trial_->run.first == kFirstSequence || trial_->run.steps > 1;
}

void Sequencer::close_trial(bool begins_session, Instant now) {
  const Trial trial = *std::exchange(trial_, std::nullopt);
  if (begins_session) begin_session(trial.name, trial.run.first);
  for (Line& line : lines_) {
    if (std::exchange(line.is_on_trial, false) && begins_session) {
      line = {.session = session_.ordinal(), .name = trial.name, .shown = trial.run};
    }
  }
  for (; !on_trial_.empty(); on_trial_.release_lowest()) {
    const Bytes datagram = on_trial_.lowest().datagram;
    const Packet packet = *parse(datagram, Room::kTried);
    if (packet.session == session_.name() && (begins_session || !is_far_ahead(packet))) {
      order(packet, datagram, Origin::kHeld, now);
    } else {
      counters_.other_session.add(packet.events.size());
    }
  }
}

bool Sequencer::is_far_ahead(const Packet& packet) const {
  return packet.first > session_.next() + kFarAhead;
}

void Sequencer::begin_session(const SessionName& name, Sequence first) {
  if (trial_) close_trial(false, trial_->run.began);
  while (!waiting_.empty()) give_up_gap(waiting_.lowest().first);
  if (session_.is_open()) sink_.end_session();
  session_.begin(name, first);
  counters_.sessions.add();
  sink_.begin_session(name, first);
}

void Sequencer::order(const Packet& packet, Bytes datagram, Origin origin, Instant now) {
  while (packet.first > session_.next() && session_.is_open()) {
    if (waiting_.hold(packet, datagram, now)) return;
    give_up_gap(std::min(packet.first, waiting_.lowest().first));
  }
  pass_on(packet, origin);
  release_ready();
}

void Sequencer::pass_on(const Packet& packet, Origin origin) {
  if (!session_.is_open() || packet.end() < session_.next()) {
    return counters_.duplicates.add(packet.events.size());
  }
  const Sequence first = session_.next();
  const std::span<const Bytes> fresh = packet.events.subspan(first - packet.first);
  counters_.duplicates.add(first - packet.first);
  counters_.sequenced.add(fresh.size());
  session_.advance(fresh);
  if (!fresh.empty()) sink_.events(first, fresh, origin);
  if (packet.ends_session) {
    session_.end();
    sink_.end_session();
  }
}

void Sequencer::release_ready() {
  while (!waiting_.empty() && (waiting_.lowest().first <= session_.next() || !session_.is_open())) {
    pass_on(*parse(waiting_.lowest().datagram, Room::kWaited), Origin::kHeld);
    waiting_.release_lowest();
  }
}

void Sequencer::give_up_gap(Sequence end) {
  const Sequence first = session_.next();
  counters_.lost.add(end - first);
  session_.skip_to(end);
  sink_.gap(first, end - first);
  release_ready();
}

std::optional<Packet> Sequencer::parse(Bytes datagram, Room room) const {
  Bytes* events = &rooms_[static_cast<std::size_t>(room) * moldudp64::kMaxEvents];
  return moldudp64::parse(datagram,
                          std::span<Bytes, moldudp64::kMaxEvents>{events, moldudp64::kMaxEvents});
}

}  // namespace penstock::wire
