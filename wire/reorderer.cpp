#include "wire/reorderer.h"

#include <algorithm>

namespace penstock::wire {
namespace {

/// A hole is asked for about eight times before it times out.
Holes::Settings pace_of_requests(const Reorderer::Settings& settings) {
  using namespace std::chrono_literals;
  const Duration step = settings.gap_timeout / 8;
  return {.grace = settings.lines > 1 ? std::min<Duration>(step, 1ms) : 0ms,
          .longest_retry = std::clamp<Duration>(step, 100us, 250ms)};
}

}  // namespace

Reorderer::Reorderer(const Settings& settings, Sink& sink, Counters& counters)
    : gap_timeout_{settings.gap_timeout},
      gives_up_gaps_{settings.gives_up_gaps},
      sink_{sink},
      counters_{counters},
      waiting_{settings.framing, settings.reorder_bytes},
      holes_{pace_of_requests(settings)} {}

void Reorderer::begin_session(const SessionName& name, Sequence first, Instant now) {
  poll(kNever);
  if (session_.is_open()) sink_.end_session();
  session_.begin(name, first, now);
  holes_.restart(first);
  counters_.sessions.add();
  sink_.begin_session(name, first);
}

void Reorderer::resume(const SessionName& name, Sequence next) {
  session_.begin(name, kFirstSequence, {});
  session_.skip_to(next);
  holes_.restart(next);
  counters_.sessions.add();
}

void Reorderer::move_start(Sequence first, Instant now) {
  if (first < session_.first()) {
    holes_.miss_all_from(first, now);
  } else {
    holes_.forget_before(first);
  }
  session_.move_start(first);
  barrier_ = first;
  repaired_at_ = now;
}

std::uint64_t Reorderer::accept(const Packet& packet, Bytes datagram, Origin origin, Instant now) {
  const std::uint64_t fresh = session_.is_open() ? holes_.fill(packet, now) : 0;
  if (!must_wait(packet)) [[likely]] {
    pass_on(packet, origin);
  } else if (fresh == 0 && !packet.events.empty()) {
    counters_.duplicates.add(packet.events.size());
  } else {
    hold(packet, datagram, origin, now);
  }
  if (!waiting_.empty() || !holes_.empty()) release_ready();
  return fresh;
}

std::uint64_t Reorderer::accept_repair(const Packet& packet, Bytes datagram, Instant now) {
  holes_.note_reply(packet, now);
  if (packet.first <= session_.next() && session_.next() < packet.end()) repaired_at_ = now;
  const std::uint64_t fresh = accept(packet, datagram, Origin::kDatagram, now);
  if (fresh != 0) replied_at_ = now;
  return fresh;
}

void Reorderer::hold(const Packet& packet, Bytes datagram, Origin origin, Instant now) {
  while (!waiting_.hold(packet, datagram, now)) {
    if (!gives_up_gaps_ || now < repaired_at_ + gap_timeout_) {
      set_all_aside(now);
      holes_.fill(packet, now);
    } else if (is_at_barrier()) {
      holes_.miss_all_from(session_.next(), now);
      return counters_.refetched.add(packet.events.size());
    } else {
      give_up_gap(std::min(packet.first, waiting_.lowest_number()));
      if (!must_wait(packet)) return pass_on(packet, origin);
    }
  }
}

/// They can be had again, which the events that they wait for could not once given up.
void Reorderer::set_all_aside(Instant now) {
  for (; !waiting_.empty(); waiting_.release_lowest()) {
    count_unused(counters_.refetched, waiting_.lowest().packet.events.size());
  }
  holes_.miss_all_from(session_.next(), now);
}

void Reorderer::set_barrier(Sequence barrier) {
  barrier_ = std::max(barrier, session_.next());
  release_ready();
}

void Reorderer::poll(Instant now) {
  // Events that were set aside do not wait, but are known of.
  const auto lacks_some = [&] {
    return session_.is_open() && session_.next() < holes_.known_end();
  };
  if (now == kNever) {
    if (!waiting_.empty() || lacks_some()) sink_.cut_short();
    set_barrier(kNoBarrier);
  }
  while (!waiting_.empty() && now >= deadline()) give_up_gap(waiting_.lowest_number());
  if (now == kNever && lacks_some()) give_up_gap(holes_.known_end());
}

void Reorderer::pass_on(const Packet& packet, Origin origin) {
  if (!session_.is_open() || packet.end() < session_.next()) {
    return count_unused(counters_.duplicates, packet.events.size());
  }
  if (packet.first != session_.next()) {
    count_unused(counters_.duplicates, session_.next() - packet.first);
  }
  pass_on_before(packet.end(), packet, origin);
  if (packet.ends_session) {
    session_.end();
    holes_.restart(session_.next());
    sink_.end_session();
  }
}

inline void Reorderer::pass_on_before(Sequence end, const Packet& packet, Origin origin) {
  const Sequence first = session_.next();
  const std::span<const Bytes> fresh = packet.events.subspan(first - packet.first, end - first);
  counters_.sequenced.add(fresh.size());
  session_.advance(fresh);
  if (!fresh.empty()) sink_.events(first, fresh, origin);
}

void Reorderer::release_ready() {
  while (!waiting_.empty() &&
         (waiting_.lowest_number() <= session_.next() || !session_.is_open())) {
    const Packet packet = waiting_.lowest().packet;
    if (must_wait(packet)) {
      passed_in_part_ += barrier_ - session_.next();
      pass_on_before(barrier_, packet, Origin::kHeld);
      break;
    }
    pass_on(packet, Origin::kHeld);
    waiting_.release_lowest();
  }
  // After events were set aside, some that waited were taken for missing.
  if (!holes_.empty()) holes_.forget_before(session_.next());
}

void Reorderer::give_up_gap(Sequence end) {
  const Sequence first = session_.next();
  end = std::min(end, barrier_);
  if (end > first) {
    counters_.lost.add(end - first);
    session_.skip_to(end);
    holes_.forget_before(end);
    repaired_at_ = std::max(repaired_at_, replied_at_);  // later holes may not have had their turn
    sink_.gap(first, end - first);
  }
  release_ready();
}

/// Those that were passed on while their packet waited at a barrier were used after all.
void Reorderer::count_unused(Counter& counter, std::uint64_t events) {
  const std::uint64_t used = std::min(events, passed_in_part_);
  passed_in_part_ -= used;
  counter.add(events - used);
}

}  // namespace penstock::wire
