#include "dataplane/stream/stream.h"

#include <algorithm>
#include <utility>

#include "dataplane/stream/session_name.h"

namespace penstock::dataplane {
namespace {

constexpr unsigned kEndRepeats = 3;

}  // namespace

Stream::Stream(Outlet outlet, Framing framing)
    : room_{static_cast<std::uint32_t>(
          std::min(outlet.capabilities.max_payload, framing.max_datagram) - framing.header_size)},
      chain_above_{static_cast<std::uint32_t>(std::min(outlet.chain_above, framing.max_datagram))},
      packet_{outlet.pools, outlet.capabilities.max_segments},
      queue_{outlet.queue},
      route_{std::move(outlet.route)},
      framing_{framing},
      capacity_{room_},
      silence_{framing.first_silence} {
  counters_.next.set(1);
}

void Stream::begin_session(std::uint64_t origin) {
  counters_.session.set(hash_of({origin, session()}));
  counters_.next.set(1);
  is_in_session_ = true;
  hasten_heartbeat();
  start_session();
}

void Stream::end_session() {
  if (!std::exchange(is_in_session_, false)) return;
  send();
  send_header_alone({.ends_session = true});
  has_spoken_ = true;
  ends_to_repeat_ = kEndRepeats;
}

void Stream::signal_gap(std::uint64_t count) {
  counters_.gaps.add();
  mark_gap(count);
}

void Stream::withhold() {
  counters_.unfollowed.add();
  signal_gap(1);
}

void Stream::keep_alive(Instant now, bool feed_is_live) {
  if (std::exchange(has_spoken_, false)) {
    silence_ = framing_.first_silence;
    heartbeat_due_ = now + silence_;
  }
  if (now < heartbeat_due_ || count_ != 0) return;
  if (is_in_session_ ? !feed_is_live : ends_to_repeat_ == 0) return;
  if (!is_in_session_) --ends_to_repeat_;
  send_header_alone({.ends_session = !is_in_session_});
  silence_ = std::min(2 * silence_, kLongestSilence);
  heartbeat_due_ = now + silence_;
}

void Stream::hasten_heartbeat() {
  has_spoken_ = false;
  heartbeat_due_ = {};
}

std::string Stream::name_of(std::uint64_t session) const { return wire::to_string(spell(session)); }

void Stream::report(plant::StreamReport& report) const {
  if (const std::uint64_t hash = session()) report.session = name_of(hash);
  report.next_sequence = next_number();
  report.counters = {{"events", counters_.events.value()},
                     {"packets", counters_.packets.value()},
                     {"chained_runs", counters_.chained_runs.value()},
                     {"heartbeats", counters_.heartbeats.value()},
                     {"gaps", counters_.gaps.value()},
                     {"no_buffer", counters_.no_buffer.value()},
                     {"oversize", counters_.oversize.value()},
                     {"unfollowed", counters_.unfollowed.value()}};
}

void Stream::append_copy(Bytes front, Bytes back) {
  settle();
  const std::size_t size = front.size() + back.size();
  if (size > room_ && !make_room(size)) return;
  place(front, nullptr);
  if (!back.empty()) place(back, nullptr);
  room_ -= static_cast<std::uint32_t>(size);
  ++count_;
}

void Stream::place(Bytes run, rte_mbuf* buffer) {
  is_spoiled_ = is_spoiled_ || (!packet_.is_open() && !open_packet(framing_.header_size));
  if (is_spoiled_) return;
  if (buffer != nullptr && packet_.share(buffer, run)) return counters_.chained_runs.add();
  is_spoiled_ = !packet_.copy(run);
}

bool Stream::make_room(std::size_t block_size) {
  if (block_size > capacity_) {
    counters_.oversize.add();
    signal_gap(1);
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
    write_header(packet_.header(), {.count = count_, .size = capacity_ - room_});
    queue_.send(packet_.close(), *route_);
    counters_.events.add(count_);
    counters_.packets.add();
  }
  has_spoken_ = true;
  counters_.next.add(std::exchange(count_, 0));
  room_ = capacity_;
}

void Stream::send_header_alone(Contents contents) {
  if (!open_packet(framing_.header_size)) return;
  write_header(packet_.header(), contents);
  queue_.send(packet_.close(), *route_);
  counters_.heartbeats.add();
}

void Stream::send_made(Bytes header, Bytes body, rte_mbuf* buffer) {
  has_spoken_ = true;
  if (!open_packet(header.size())) return counters_.no_buffer.add();
  std::memcpy(packet_.header(), header.data(), header.size());
  place(body, buffer);  // into the first segment at worst, so this cannot fail
  queue_.send(packet_.close(), *route_);
  counters_.packets.add();
}

void Stream::skip_number() { counters_.next.add(); }

bool Stream::open_packet(std::size_t header_size) {
  if (packet_.open(header_size)) return true;
  queue_.flush();  // some NICs give mbufs back only when they are polled
  return packet_.open(header_size);
}

}  // namespace penstock::dataplane
