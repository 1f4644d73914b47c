#include "wire/twin/pact.h"

#include <xxhash.h>

#include <algorithm>
#include <initializer_list>

namespace penstock::wire::twin {
namespace {

/// How long the senior waits for its partner to see a new session too. The junior waits twice that.
constexpr Duration kSkew = std::chrono::milliseconds{100};

std::uint64_t mix(std::initializer_list<std::uint64_t> parts) {
  return XXH3_64bits(parts.begin(), parts.size() * sizeof(std::uint64_t)) | 1;
}

}  // namespace

Pact::Pact(Settings settings, Reorderer& feed, Sink& sink)
    : gap_timeout_{settings.gap_timeout},
      feed_{feed},
      sink_{sink},
      own_{.life = settings.life, .rank = settings.rank} {}

void Pact::begin_session() {
  const Session& session = feed_.session();
  own_ = {.life = own_.life,
          .serial = own_.serial,
          .rank = own_.rank,
          .session = session.name(),
          .earlier_origin = own_.origin != 0 ? own_.origin : own_.earlier_origin,
          .first = session.first()};
  enter(Phase::kProposing);
  changes_ = confirmed_changes_ = 0;
  stalled_since_ = kNever;
}

void Pact::note_gap(Sequence first, std::uint64_t count) { record({first, count}); }

void Pact::note_change(std::uint64_t digest) {
  if (own_.origin == 0 || own_.has_ended) return;
  own_.changes.at(changes_++ % Status::kPastChanges) = digest;
  tell(digest, next());
}

void Pact::cut_short(Instant now) {
  if (own_.phase == Phase::kLive && !is_shared()) return;
  if (own_.phase == Phase::kLive && !hears_partner(now)) return go_alone();
  fall_out(Fault::kCannotFetch);
}

void Pact::fall_out(Fault fault) {
  if (own_.phase == Phase::kOut) return;
  enter(Phase::kOut);
  fault_ = fault;
  own_.shares_with = 0;
  sink_.set_muted(true);
}

void Pact::hear(const Status& status, Instant now) {
  if (status.life == partner_.life && status.serial <= partner_.serial) return;
  partner_ = status;
  heard_at_ = now;
  if (!is_alongside()) return;
  if (partner_.phase == Phase::kLive) led_at_ = now;
  if (own_.origin != 0 && !own_.has_ended) {
    // The lines have that long to bring what the partner has had from its own.
    feed_.holes().expect(partner_.next, now + kStatusInterval / 2);
    compare();
  }
  update_sharing();
  const bool awaits_word = partner_.phase == Phase::kJoining || partner_.rulings < own_.rulings;
  is_news_ = is_news_ || (own_.phase == Phase::kLive && is_in_step() && awaits_word &&
                          partner_.phase != Phase::kOut);
}

bool Pact::is_alongside() const {
  const auto has_left = [](const Status& one, const Status& other) {
    return other.origin != 0 && one.earlier_origin == other.origin;
  };
  return partner_.phase != Phase::kWaiting && partner_.session == own_.session &&
         !has_left(own_, partner_) && !has_left(partner_, own_);
}

bool Pact::partner_holds(Sequence number, Instant now) const {
  return hears_partner(now) && is_alongside() && partner_.first_held <= number;
}

/// Of two that send different things, one yields: a newcomer, or else the one that has given up
/// more, or else the junior.
void Pact::compare() {
  if (partner_.phase != Phase::kLive) return;
  const bool are_comparable =
      std::min(next(), partner_.next) > std::max(own_.story_end, partner_.story_end);
  if (is_in_step() && (!are_comparable || own_.story == partner_.story)) return;
  const bool are_equals = !is_in_step() || own_.rulings == partner_.rulings;
  if (own_.phase != Phase::kLive || (are_equals ? !is_senior() : own_.rulings > partner_.rulings)) {
    fall_out(Fault::kDiffers);
  }
}

/// A partner that has restarted or fallen out may have sent more than it last said. So the sessions
/// stay shared until this twin has renamed them.
void Pact::update_sharing() {
  const bool may_send = partner_.phase == Phase::kLive ||
                        (partner_.phase == Phase::kJoining && partner_.has_caught_up);
  if (own_.phase != Phase::kLive || !is_in_step() || !may_send) return;
  if (partner_.story != own_.story || own_.shares_with == partner_.life) return;
  own_.shares_with = partner_.life;
  is_news_ = true;
}

bool Pact::has_counterpart(Instant now) const {
  return hears_partner(now) && is_in_step() && partner_.life == own_.shares_with &&
         partner_.phase != Phase::kOut;
}

bool Pact::has_ruling_to_follow() const {
  return partner_leads() && partner_.rulings > own_.rulings &&
         partner_.ruling_index == own_.rulings;
}

Sequence Pact::barrier() const {
  if (own_.phase == Phase::kOut || own_.phase == Phase::kWaiting) return kNoBarrier;
  if (own_.phase == Phase::kProposing || confirmed_changes_ != changes_) return next();
  if (partner_leads() && partner_.rulings > own_.rulings) {
    if (!has_ruling_to_follow()) return next();
    if (partner_.ruling.first >= next()) return partner_.ruling.first;
  }
  if (own_.phase == Phase::kLive && !promise_) return kNoBarrier;
  return partner_leads() ? partner_.next : next();
}

bool Pact::step(Instant now, bool is_change_due) {
  heard_at_ = std::min(heard_at_, now);  // a partner gets its time from the first step on
  if (own_.phase == Phase::kWaiting || own_.has_ended) return false;
  if (is_change_due) {
    stalled_since_ = kNever;
    return false;
  }
  if (own_.phase == Phase::kProposing) return agree_on_start(now);
  return confirm_changes() || follow_ruling() || catch_up() || rule_on_hole(now) ||
         break_deadlock(now);
}

bool Pact::agree_on_start(Instant now) {
  const bool is_there = hears_partner(now);
  if (is_there && is_alongside() && partner_.phase == Phase::kLive && !partner_.has_ended) {
    sink_.set_muted(partner_.first < own_.first);
    start(Phase::kJoining, partner_.origin, partner_.first, now);
    return true;
  }
  const bool has_proposal = is_there && is_alongside() && partner_.phase == Phase::kProposing;
  if (is_there) {
    if (partner_.life == 0) return false;
    const bool knows_enough = is_senior() && (has_proposal || own_.first == kFirstSequence);
    if (!knows_enough && now - feed_.session().began() < (is_senior() ? 1 : 2) * kSkew) {
      return false;
    }
  }
  sink_.set_muted(false);
  start(Phase::kLive, mix({own_.life, feed_.session().ordinal()}),
        has_proposal ? std::min(own_.first, partner_.first) : own_.first, now);
  return true;
}

void Pact::start(Phase phase, std::uint64_t origin, Sequence first, Instant now) {
  enter(phase);
  own_.origin = own_.story = origin;
  own_.first = first;
  led_at_ = now;
  feed_.move_start(first, now);
  sink_.name_streams(origin);
}

bool Pact::confirm_changes() {
  if (confirmed_changes_ == changes_) return false;
  const std::uint64_t digest = own_.changes.at(confirmed_changes_ % Status::kPastChanges);
  if (is_shared() && std::ranges::count(partner_.changes, digest) == 0) return false;
  ++confirmed_changes_;
  return true;
}

bool Pact::follow_ruling() {
  if (own_.phase == Phase::kOut || confirmed_changes_ != changes_) return false;
  if (partner_leads() && partner_.rulings > own_.rulings + kMaxRulings) {
    fall_out(Fault::kCannotFetch);
    return true;
  }
  if (!has_ruling_to_follow() || partner_.ruling.first != next()) return false;
  promise_.reset();
  if (partner_.ruling.origin != 0) {
    rename(partner_.ruling.origin);
  } else {
    feed_.give_up_gap_at_barrier(next() + partner_.ruling.count);
  }
  return true;
}

bool Pact::catch_up() {
  if (!partner_leads() || partner_.rulings != own_.rulings) return false;
  if (promise_ && partner_.next > *promise_) {
    promise_.reset();
    return true;
  }
  if (own_.phase != Phase::kJoining || next() < partner_.next) return false;
  if (!std::exchange(own_.has_caught_up, true)) is_news_ = true;
  if (partner_.shares_with != own_.life || partner_.story != own_.story) return false;
  enter(Phase::kLive);
  own_.shares_with = partner_.life;
  sink_.set_muted(false);
  return true;
}

bool Pact::rule_on_hole(Instant now) {
  if (own_.phase == Phase::kJoining || (promise_ && has_counterpart(now))) return false;
  const bool has_timed_out =
      feed_.has_waiting() && feed_.hole_end() > next() && now >= feed_.hole_timeout();
  if (!is_shared()) {
    if (!has_timed_out || feed_.is_at_barrier()) return false;
    feed_.give_up_gap(feed_.hole_end());
    return true;
  }
  if (!has_counterpart(now)) {
    if (has_timed_out) go_alone();
    return has_timed_out;
  }

  // A twin whose lines are dead takes its partner's word for the hole.
  const bool is_level = partner_.next == next() && partner_.story == own_.story;
  const Sequence offered = is_level ? partner_.hole_end : Sequence{};
  const Sequence end = has_timed_out         ? feed_.hole_end()
                       : feed_.has_waiting() ? Sequence{}
                                             : offered;
  is_news_ = is_news_ || end != own_.hole_end;
  own_.hole_end = end;
  own_.next = next();
  if (end <= next() || partner_.next > next() || feed_.is_at_barrier()) return false;
  if (!is_senior()) {
    promise_ = next();
  } else if (offered > next()) {
    feed_.give_up_gap(std::min(end, offered));
  }
  return !is_senior() || offered > own_.next;
}

bool Pact::break_deadlock(Instant now) {
  if (own_.phase != Phase::kLive && now - led_at_ >= (is_senior() ? 1 : 2) * kPatience) {
    go_alone();
    return true;
  }
  const bool wants_to_go_on =
      feed_.has_waiting() || (own_.phase == Phase::kJoining && partner_.next > next());
  if (!wants_to_go_on || std::exchange(stalled_at_, next()) != next() || stalled_since_ == kNever) {
    stalled_since_ = wants_to_go_on ? now : kNever;
  }
  if (!wants_to_go_on || own_.phase == Phase::kOut) return false;
  if (own_.phase == Phase::kLive && is_shared() && feed_.is_at_barrier() && !has_counterpart(now)) {
    go_alone();
    return true;
  }
  if (now - stalled_since_ < gap_timeout_ + kPatience) return false;
  if (partner_leads() && hears_partner(now) && partner_.next > next()) {
    fall_out(confirmed_changes_ != changes_ ? Fault::kLacksChange : Fault::kCannotFetch);
  } else {
    go_alone();
  }
  return true;
}

void Pact::go_alone() {
  enter(Phase::kLive);
  own_.shares_with = 0;
  confirmed_changes_ = changes_;
  stalled_since_ = kNever;
  partner_.phase = Phase::kWaiting;  // what it last said no longer binds
  rename(mix({own_.life, own_.story}));
  sink_.set_muted(false);
}

void Pact::rename(std::uint64_t origin) {
  record({.first = next(), .origin = origin});
  sink_.name_streams(origin);
}

void Pact::record(Ruling ruling) {
  rulings_[own_.rulings++ % kMaxRulings] = ruling;
  tell(mix({ruling.count, ruling.origin}), ruling.first);
}

void Pact::tell(std::uint64_t digest, Sequence where) {
  own_.story = mix({own_.story, digest, number_of(where)});
  own_.story_end = where;
  is_news_ = true;
}

void Pact::enter(Phase phase) {
  own_.phase = phase;
  fault_ = Fault::kNone;
  promise_.reset();
  own_.hole_end = {};
  is_news_ = true;
}

std::optional<Status> Pact::report(Instant now, std::span<const std::uint64_t> coming) {
  if (!std::exchange(is_news_, false) && now < next_report_) return std::nullopt;
  next_report_ = now + kStatusInterval;
  ++own_.serial;
  if (std::exchange(own_.next, next()) != next() || (!is_senior() && !promise_)) own_.hole_end = {};

  const std::uint64_t oldest = own_.rulings - std::min<std::uint64_t>(own_.rulings, kMaxRulings);
  own_.ruling_index = std::max(is_in_step() ? partner_.rulings : 0, oldest);
  own_.ruling =
      own_.ruling_index < own_.rulings ? rulings_[own_.ruling_index % kMaxRulings] : Ruling{};

  const auto room = std::span{own_.changes}.subspan(Status::kPastChanges);
  const auto filled =
      std::ranges::copy(coming.first(std::min(coming.size(), room.size())), room.begin());
  std::fill(filled.out, room.end(), 0);
  return own_;
}

}  // namespace penstock::wire::twin
