// A stream whose events wait: numbered in the history, or not yet numbered among the latest values.

#include <algorithm>

#include "dataplane/stream/stream.h"

namespace penstock::dataplane {
namespace {

using Lapse = StreamCounters::Lapse;

constexpr Duration kWaitForBuffers = std::chrono::milliseconds{1};
/// Few, since an event can no longer be conflated once it has a number.
constexpr std::uint64_t kReleasedAtOnce = 64;
constexpr unsigned kMostPacketsAtOnce = 1024;

}  // namespace

std::uint64_t Stream::queued() const {
  return is_direct_ ? 0 : trail_.next_number() - next_number();
}

bool Stream::is_conflating() const {
  return flow_.conflate != Duration::zero() ||
         (flow_.on_full == plant::OnFull::kConflate &&
          (latest_.size() != 0 || queued() >= flow_.max_queue));
}

/// An event that finds no room goes unconflated, after all that came before it.
bool Stream::has_kept(LatestValues::Outcome outcome) {
  if (outcome == LatestValues::Outcome::kNoRoom) {
    release_latest(latest_.size());
    pacer_.line_up(ticket_);
    return false;
  }
  if (outcome == LatestValues::Outcome::kReplaced) {
    counters_.conflated.add();
    if (flow_.conflate == Duration::zero()) counters_.note(Lapse::kConflated);
  }
  note_queued();
  return true;
}

void Stream::release_latest(std::uint64_t count) {
  for (; count != 0; --count) {
    const auto [record, position] = latest_values_->take(latest_);
    number(history_->log().append(record.format, record.event).place, position);
  }
}

void Stream::set_direct(bool is_direct) {
  is_direct_ = is_direct;
  room_ = is_direct ? capacity_ : 0;
  verbatim_room_ = framing_.is_verbatim ? room_ : 0;
}

/// No packet is open.
void Stream::go_direct_if_free() {
  const bool is_paced = rate_ || flow_.conflate != Duration::zero();
  set_direct(!is_paced && detour_ == nullptr && !is_muted_ && !is_shut_ && queued() == 0 &&
             latest_.size() == 0);
}

/// The open packet's events are in the history, so it can go.
void Stream::fall_behind() {
  packet_.close();
  set_direct(false);
  pacer_.note_event(ticket_);
}

void Stream::note_queued() {
  if (is_muted_) {
    release_latest(latest_.size());
    skip_to(trail_.next_number());
  } else {
    pacer_.note_event(ticket_);
    if (queued() > flow_.max_queue && !flow_.may_conflate()) overflow();
  }
  counters_.queued.set(queued() + latest_.size());
}

/// The oldest go, and many at once: what is left is fresher, and the subscriber sees fewer gaps.
void Stream::overflow() {
  if (flow_.on_full == plant::OnFull::kDrop) {
    return drop_before(trail_.next_number() - flow_.max_queue / 2);
  }
  drop_before(trail_.next_number());
  counters_.note(Lapse::kShut);
  is_shut_ = true;
  finish_session();
}

void Stream::drop_before(std::uint64_t end) {
  counters_.dropped.add(end - next_number());
  counters_.note(Lapse::kDropped);
  trail_.forget_before(end);
  if (receipts_) receipts_->note_drop(next_number(), end);
  send_drop(end);
}

void Stream::drop_expired() {
  const std::uint64_t first = history_->first_held(trail_, next_number());
  if (first != next_number()) drop_before(first);
}

Instant Stream::take_turn(Instant now) {
  if (is_direct_) return kNever;
  drop_expired();
  if (queued() == 0 && latest_.frozen() == 0 && latest_.size() != 0) {
    if (now < next_round_) return next_round_;
    // Else a key that keeps changing would keep moving to the end, and never be sent.
    latest_.freeze();
    next_round_ = now + flow_.conflate;
  }
  const std::uint64_t ready = queued() != 0 ? queued() : latest_.frozen();
  const Instant due = ready != 0 ? send_in_turn(ready, now) : kNever;
  counters_.queued.set(queued() + latest_.size());
  if (queued() + latest_.size() != 0) return due;
  if (is_ending_) finish_session();
  go_direct_if_free();
  return kNever;
}

Instant Stream::send_in_turn(std::uint64_t ready, Instant now) {
  if (rate_) {
    // A millisecond's worth, so that packets are not sent with one event each.
    const std::uint64_t batch = std::min(ready, (rate_->burst() + 9) / 10);
    ready = std::min(ready, allowance_.available(*rate_, now));
    if (ready < batch) return allowance_.when_available(*rate_, batch);
  }
  if (queued() == 0) release_latest(ready = std::min(ready, kReleasedAtOnce));
  const std::uint64_t first = next_number();
  if (!send_queued(first + ready)) return now + kWaitForBuffers;
  if (rate_) allowance_.spend(*rate_, next_number() - first, now);
  return now;
}

/// For a session that must make way. Neither its rate nor a full port holds it back.
void Stream::send_all_at_once() {
  send();
  release_latest(latest_.size());
  for (unsigned packets = 0; packets < kMostPacketsAtOnce && queued() != 0; ++packets) {
    drop_expired();
    if (queued() != 0) send_queued(trail_.next_number());
  }
  if (queued() != 0) drop_before(trail_.next_number());
  counters_.queued.set(0);
  if (is_ending_) finish_session();
}

}  // namespace penstock::dataplane
