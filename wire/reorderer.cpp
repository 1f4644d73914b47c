#include "wire/reorderer.h"

#include <algorithm>

namespace penstock::wire {

void Reorderer::begin_session(const SessionName& name, Sequence first, Instant now) {
  poll(kNever);
  if (session_.is_open()) sink_.end_session();
  session_.begin(name, first, now);
  counters_.sessions.add();
  sink_.begin_session(name, first);
}

void Reorderer::accept(const Packet& packet, Bytes datagram, Origin origin, Instant now) {
  while (packet.first > session_.next() && session_.is_open()) {
    if (waiting_.hold(packet, datagram, now)) return;
    give_up_gap(std::min(packet.first, waiting_.lowest_number()));
  }
  pass_on(packet, origin);
  release_ready();
}

void Reorderer::poll(Instant now) {
  while (!waiting_.empty() && now >= deadline()) give_up_gap(waiting_.lowest_number());
}

void Reorderer::pass_on(const Packet& packet, Origin origin) {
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

void Reorderer::release_ready() {
  while (!waiting_.empty() &&
         (waiting_.lowest_number() <= session_.next() || !session_.is_open())) {
    pass_on(waiting_.lowest().packet, Origin::kHeld);
    waiting_.release_lowest();
  }
}

void Reorderer::give_up_gap(Sequence end) {
  const Sequence first = session_.next();
  counters_.lost.add(end - first);
  session_.skip_to(end);
  sink_.gap(first, end - first);
  release_ready();
}

}  // namespace penstock::wire
