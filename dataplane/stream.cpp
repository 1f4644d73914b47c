#include "dataplane/stream.h"

#include <algorithm>
#include <utility>

#include "dataplane/session_name.h"

namespace penstock::dataplane {
namespace {

namespace mold = wire::moldudp64;

// Streams are visited every 50 ms, so this keeps heartbeats within a second of each other.
constexpr Duration kHeartbeatAfter = std::chrono::milliseconds{950};
constexpr unsigned kEndRepeats = 3;

}  // namespace

Stream::Stream(Outlet outlet, std::size_t chain_above, plant::OnGap on_gap)
    : room_{static_cast<std::uint32_t>(outlet.capabilities.max_payload - mold::kHeaderSize)},
      chain_above_{static_cast<std::uint32_t>(std::min(chain_above, mold::kMaxDatagram))},
      packet_{outlet.pools, outlet.capabilities.max_segments},
      queue_{outlet.queue},
      route_{std::move(outlet.route)},
      capacity_{room_},
      on_gap_{on_gap} {
  counters_.next.set(number_of(next_));
}

void Stream::begin_session(std::uint64_t origin) {
  counters_.session.set(hash_of({origin, counters_.session.value()}));
  session_ = spell(counters_.session.value());
  next_ = wire::kFirstSequence;
  counters_.next.set(number_of(next_));
  is_in_session_ = true;
  has_spoken_ = false;
  heartbeat_due_ = {};
}

void Stream::end_session() {
  if (!std::exchange(is_in_session_, false)) return;
  send();
  send_header_alone(mold::kEndOfSession);
  has_spoken_ = true;
  ends_to_repeat_ = kEndRepeats;
}

void Stream::signal_gap() {
  counters_.gaps.add();
  if (on_gap_ == plant::OnGap::kContinue) return;
  send();
  // A handler that starts at the first number it sees must see one before the hole.
  if (next_ == wire::kFirstSequence) send_header_alone(0);
  next_ = next_ + 1;
  counters_.next.set(number_of(next_));
  has_spoken_ = false;
  heartbeat_due_ = {};
}

void Stream::withhold() {
  counters_.unfollowed.add();
  signal_gap();
}

void Stream::keep_alive(Instant now, bool feed_is_live) {
  if (std::exchange(has_spoken_, false)) heartbeat_due_ = now + kHeartbeatAfter;
  if (now < heartbeat_due_ || count_ != 0) return;
  if (is_in_session_ && feed_is_live) {
    send_header_alone(0);
  } else if (!is_in_session_ && ends_to_repeat_ != 0) {
    --ends_to_repeat_;
    send_header_alone(mold::kEndOfSession);
  } else {
    return;
  }
  heartbeat_due_ = now + kHeartbeatAfter;
}

void Stream::report(plant::StreamReport& report) const {
  if (const std::uint64_t session = counters_.session.value()) {
    report.session = wire::to_string(spell(session));
  }
  report.next_sequence = counters_.next.value();
  report.counters = {{"events", counters_.events.value()},
                     {"packets", counters_.packets.value()},
                     {"chained_runs", counters_.chained_runs.value()},
                     {"heartbeats", counters_.heartbeats.value()},
                     {"gaps", counters_.gaps.value()},
                     {"no_buffer", counters_.no_buffer.value()},
                     {"oversize", counters_.oversize.value()},
                     {"unfollowed", counters_.unfollowed.value()}};
}

void Stream::place(Bytes run) {
  is_spoiled_ = is_spoiled_ || (!packet_.is_open() && !open_packet());
  if (is_spoiled_) return;
  if (run.size() > chain_above_ && run_buffer_ != nullptr && packet_.share(run_buffer_, run)) {
    return counters_.chained_runs.add();
  }
  is_spoiled_ = !packet_.copy(run);
}

bool Stream::make_room(std::size_t block_size) {
  if (block_size > capacity_) {
    counters_.oversize.add();
    signal_gap();
    return false;
  }
  send();
  return true;
}

void Stream::send() {
  settle();
  if (count_ == 0) return;
  if (std::exchange(is_spoiled_, false)) {
    packet_.close();
    counters_.no_buffer.add(count_);
  } else {
    mold::write_header(packet_.header(), session_, next_, count_);
    queue_.send(packet_.close(), *route_);
    counters_.events.add(count_);
    counters_.packets.add();
    has_spoken_ = true;
  }
  next_ = next_ + std::exchange(count_, 0);
  counters_.next.set(number_of(next_));
  room_ = capacity_;
}

void Stream::send_header_alone(std::uint16_t count) {
  if (!open_packet()) return;
  mold::write_header(packet_.header(), session_, next_, count);
  queue_.send(packet_.close(), *route_);
  counters_.heartbeats.add();
}

bool Stream::open_packet() {
  if (packet_.open(mold::kHeaderSize)) return true;
  queue_.flush();  // some NICs give mbufs back only when they are polled
  return packet_.open(mold::kHeaderSize);
}

}  // namespace penstock::dataplane
