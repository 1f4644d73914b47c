#include "wire/sequencer.h"

#include <algorithm>
#include <utility>

namespace penstock::wire {
namespace {

using namespace std::chrono_literals;
using Likeness = Session::Likeness;

/// A later session first seen this near its start has lost its first packets, and one first seen
/// further on is being joined midway. Nor is a longer leap taken on one packet's word.
constexpr std::uint64_t kNear = 100'000;
/// No outage loses this many events.
constexpr std::uint64_t kUnbelievable = std::uint64_t{1} << 32;
/// More packets than a late repair brings in a row.
constexpr std::uint64_t kStepsOfRelapse = 8;
/// A network that doubles a packet does so within this time.
constexpr Duration kEcho = 5ms;
/// A line that is still in the last session after this long is not just the slower of two.
constexpr Duration kLongestLag = 250ms;
/// Unless it brings only numbers that the channel has had. Later, those may be of another run.
constexpr Duration kLongestTrail = 3s;

}  // namespace

Sequencer::Sequencer(const Settings& settings, Sink& sink)
    : framing_{settings.framing},
      gap_timeout_{settings.gap_timeout},
      from_start_{settings.from_start},
      line_counters_(settings.lines),
      lines_(settings.lines),
      latest_(settings.lines),
      room_{kMaxEvents},
      on_trial_{settings.framing, settings.reorder_bytes},
      reorderer_{settings, sink, counters_} {}

void Sequencer::resume(const SessionName& name, Sequence next) {
  reorderer_.resume(name, next);
  for (Line& line : lines_)
    line.join(session(), {.first = kFirstSequence, .end = next, .steps = 1});
}

inline std::optional<Packet> Sequencer::read(Bytes datagram) {
  counters_.packets.add();
  std::optional<Packet> packet = parse(framing_, datagram, Room{room_});
  if (packet) [[likely]] {
    counters_.received.add(packet->events.size());
  } else {
    counters_.malformed_packets.add();
  }
  return packet;
}

// A reply begins and ends no session, and proves no number that the lines have not.
std::uint64_t Sequencer::accept_repair(Bytes datagram, Instant now) {
  const std::optional<Packet> packet = read(datagram);
  if (!packet || packet->events.empty()) return 0;
  if (session().ordinal() != 0 && packet->session == session().name() &&
      packet->first < reorderer_.holes().known_end()) {
    return reorderer_.accept_repair(*packet, datagram, now);
  }
  counters_.other_session.add(packet->events.size());
  return 0;
}

/// Nearly every packet of the faster line is, and needs no judging.
inline bool Sequencer::is_plainly_next(const Packet& packet, const Line& line) const {
  const Session& current = session();
  return packet.first == current.next() && packet.first == line.shown.end && !trial_ &&
         current.is_open() && line.is_in(current) && !line.has_only_waited() &&
         std::memcmp(packet.session.data(), current.name().data(), sizeof packet.session) == 0;
}

bool Sequencer::accept(Bytes datagram, std::size_t line, Instant now) {
  const std::optional<Packet> packet = read(datagram);
  if (!packet) return false;
  line_counters_[line].packets.add();
  if (packet->events.empty()) counters_.heartbeats.add();
  if (now >= deadline()) poll(now);
  if (is_plainly_next(*packet, lines_[line])) [[likely]] {
    latest_[line] = {*packet, now};
    lines_[line].relapse.reset();
    lines_[line].shown.extend(*packet);
    line_counters_[line].wins.add(reorderer_.accept(*packet, datagram, Origin::kDatagram, now));
  } else if (is_echo(*packet, latest_[line], now)) {
    counters_.duplicates.add(packet->events.size());
  } else {
    latest_[line] = {*packet, now};
    place(*packet, datagram, lines_[line], now);
  }
  return true;
}

void Sequencer::poll(Instant now) {
  if (trial_ && now >= trial_->run.began + gap_timeout_) {
    close_trial(trial_is_convincing(), trial_->run.began + gap_timeout_);
  }
  reorderer_.poll(now);
}

bool Sequencer::is_echo(const Packet& packet, const Arrival& latest, Instant now) const {
  return packet.first == latest.packet.first && packet.end() == latest.packet.end() &&
         !packet.events.empty() && packet.session == latest.packet.session &&
         now - latest.time < kEcho && session().likeness(packet) != Likeness::kDifferent;
}

void Sequencer::place(const Packet& packet, Bytes datagram, Line& line, Instant now) {
  if (trial_) {
    if (const std::optional<bool> is_upheld = settles_trial(packet, line)) {
      close_trial(*is_upheld, now);
    }
  }
  switch (const Verdict verdict = judge(packet, line, now)) {
    case Verdict::kBelongs: break;
    case Verdict::kBeginsSession:
      if (trial_) close_trial(false, now);
      reorderer_.begin_session(packet.session, start_of(packet, line), now);
      break;
    case Verdict::kStraggles:
      line.show(packet, now);
      return counters_.other_session.add(packet.events.size());
    default:
      if (put_on_trial(verdict, packet, datagram, line, now)) return;
      close_trial(trial_is_convincing(), now);
      return place(packet, datagram, line, now);
  }
  if (!line.is_in(session())) line.join(session(), Run::from(packet, now));
  LineCounters& counters = line_counters_[&line - lines_.data()];
  if (packet.first > line.shown.end) [[unlikely]] {
    counters.gaps.add();
    counters.missed.add(packet.first - line.shown.end);
  }
  line.show(packet, now);
  counters.wins.add(reorderer_.accept(packet, datagram, Origin::kDatagram, now));
}

Sequencer::Verdict Sequencer::judge(const Packet& packet, Line& line, Instant now) const {
  const Session& current = session();
  if (current.ordinal() == 0) return Verdict::kBeginsSession;
  if (line.tried && trial_->question == Verdict::kMayResume && packet.session == trial_->name &&
      packet.session != current.name()) {
    return Verdict::kMayResume;
  }
  if (const std::uint64_t ordinal = current.ordinal_of(packet.session); end_of_trail(ordinal, now))
    line.trail(ordinal, packet, now);
  if (line.stays_behind(packet, current) ||
      line.has_just_begun_behind(packet, current, now, gap_timeout_)) {
    const bool just_lags = now - current.began() < std::max(kLongestLag, gap_timeout_) ||
                           packet.end() <= end_of_trail(line.session, now);
    return just_lags ? Verdict::kStraggles : Verdict::kMayResume;
  }
  if (packet.session != current.name()) {
    return current.was_recently_named(packet.session) ? Verdict::kMayResume
                                                      : Verdict::kBeginsSession;
  }
  if ((!line.is_in(current) || line.has_only_waited()) &&
      current.likeness(packet) == Likeness::kDifferent)
    return Verdict::kBeginsSession;
  if (line.tried && trial_->question == Verdict::kMayRestart) return Verdict::kMayRestart;
  if (line.is_in(current) && line.goes_back(packet) && packet.first < current.next()) {
    return judge_going_back(packet, line, now);
  }
  line.relapse.reset();
  if (!current.is_open()) {
    const bool goes_on = !packet.events.empty() && packet.end() > current.next();
    return goes_on ? Verdict::kBeginsSession : Verdict::kBelongs;
  }
  const bool leaps =
      packet.first >
      std::max(current.next(), line.is_in(current) ? line.shown.end : Sequence{}) + kNear;
  return leaps ? Verdict::kMayLeap : Verdict::kBelongs;
}

std::optional<Sequence> Sequencer::end_of_trail(std::uint64_t ordinal, Instant now) const {
  const std::optional<Session::Parting> parting = session().parting_of(ordinal);
  if (!parting || now - parting->time >= std::max(kLongestTrail, gap_timeout_)) return std::nullopt;
  return parting->next;
}

Sequencer::Verdict Sequencer::judge_going_back(const Packet& packet, Line& line,
                                               Instant now) const {
  const Session& current = session();
  const Likeness likeness = current.likeness(packet);
  const bool starts_over = line.starts_over(packet, current, now, gap_timeout_);
  if (likeness == Likeness::kDifferent || (starts_over && !current.is_open())) {
    return Verdict::kBeginsSession;
  }
  if (packet.end() > current.next()) {
    return current.is_open() ? Verdict::kBelongs : Verdict::kBeginsSession;
  }
  if (starts_over || (trial_ && trial_->question == Verdict::kMayRestart)) {
    return Verdict::kMayRestart;
  }

  // With nothing to compare, only persistence tells a restart from a repeat.
  if (!line.relapse || packet.first < line.relapse->first || likeness == Likeness::kSame) {
    line.relapse = Run::from(packet, now);
  }
  line.relapse->extend(packet);
  const bool persists =
      line.relapse->steps >= kStepsOfRelapse && now - line.relapse->began >= gap_timeout_;
  return persists ? Verdict::kBeginsSession : Verdict::kBelongs;
}

/// Where a session that begins with this packet counts from. What lies between is a gap.
Sequence Sequencer::start_of(const Packet& packet, const Line& line) const {
  const Session& last = session();
  const bool is_same_name = packet.session == last.name();
  if (from_start_ && (last.ordinal() == 0 || !is_same_name)) return kFirstSequence;
  if (last.ordinal() == 0 || (is_same_name && !last.is_open() && packet.first == last.next())) {
    return packet.first;
  }
  const Sequence start =
      is_same_name && packet.first >= last.first() ? last.first() : kFirstSequence;
  if (packet.first - start <= kNear) return start;
  return is_same_name && line.relapse ? std::min(line.relapse->first, packet.first) : packet.first;
}

/// Returns false if the trial that is open must be closed first.
bool Sequencer::put_on_trial(Verdict question, const Packet& packet, Bytes datagram, Line& line,
                             Instant now) {
  if (trial_ && (trial_->question != question || trial_->name != packet.session)) {
    if (question != Verdict::kMayResume) return false;
    counters_.other_session.add(packet.events.size());  // too weak a claim to end another
    return true;
  }
  if (!on_trial_.hold(packet, datagram, now)) return false;
  if (!trial_) {
    trial_ = {.question = question, .name = packet.session, .run = Run::from(packet, now)};
    const std::uint64_t ordinal =
        packet.session == session().name() ? line.session : session().ordinal_of(packet.session);
    if (const auto parting = session().parting_of(ordinal)) trial_->left_at = parting->next;
    trial_->has_trailed = line.stays_behind(packet, session()) && !line.goes_back(packet) &&
                          end_of_trail(ordinal, now);
  }
  if (!line.tried) line.tried = Run::from(packet, now);
  trial_->run.extend(packet);
  line.tried->extend(packet);
  return true;
}

/// Whether the packet upholds the trial or dismisses it, if it does either.
std::optional<bool> Sequencer::settles_trial(const Packet& packet, const Line& line) const {
  const Session& current = session();
  if (packet.session != current.name()) {
    if (current.was_recently_named(packet.session)) return std::nullopt;
    return trial_is_convincing();
  }
  if (trial_->question == Verdict::kMayResume) {
    return line.stays_behind(packet, current) ? std::nullopt : std::optional{false};
  }
  if (trial_->question == Verdict::kMayLeap) {
    return line.tried ? std::optional{packet.first >= line.tried->first} : std::nullopt;
  }

  const bool went_back = line.tried || (line.is_in(current) && line.goes_back(packet));
  if (went_back && current.likeness(packet) == Likeness::kDifferent) return true;
  if (!line.tried) return std::nullopt;
  const Sequence reached = std::min(current.next(), line.shown.end);
  const bool catches_up =
      packet.end() > reached || (packet.first == reached && packet.first > line.tried->end);
  if (catches_up) return false;
  const bool plays_again =
      packet.first == line.tried->first && line.tried->end == reached && line.tried->steps > 1;
  return plays_again ? std::optional{true} : std::nullopt;
}

/// What silence says. Away from number 1, a single packet may just be late.
bool Sequencer::trial_is_convincing() const {
  const Run& run = trial_->run;
  if (trial_->question == Verdict::kMayLeap) return run.first < session().next() + kUnbelievable;
  return run.first == kFirstSequence || run.steps > 1;
}

/// One that is resumed goes on where the channel left it, so that what was passed over is a gap.
Sequence Sequencer::start_of(const Trial& trial) {
  const Sequence first = trial.run.first;
  if (trial.question != Verdict::kMayResume || first >= trial.left_at + kUnbelievable) return first;
  if (first >= trial.left_at || trial.has_trailed) return trial.left_at;
  return first - kFirstSequence <= kNear ? kFirstSequence : first;
}

void Sequencer::close_trial(bool is_upheld, Instant now) {
  const Trial trial = *std::exchange(trial_, std::nullopt);
  const bool begins_session = is_upheld && trial.question != Verdict::kMayLeap;
  if (begins_session) reorderer_.begin_session(trial.name, start_of(trial), now);
  for (Line& line : lines_) {
    const std::optional<Run> tried = std::exchange(line.tried, std::nullopt);
    if (!tried) continue;
    if (is_upheld && !line.is_in(session())) {
      line.join(session(), *tried);
    } else if (is_upheld || (!line.is_in(session()) && line.name == trial.name)) {
      line.shown.end = std::max(line.shown.end, tried->end);
    }
  }
  for (; !on_trial_.empty(); on_trial_.release_lowest()) {
    const auto [packet, datagram] = on_trial_.lowest();
    if (is_upheld || trial.question == Verdict::kMayRestart) {
      reorderer_.accept(packet, datagram, Origin::kHeld, begins_session ? now : trial.run.began);
    } else {
      counters_.other_session.add(packet.events.size());
    }
  }
}

}  // namespace penstock::wire
