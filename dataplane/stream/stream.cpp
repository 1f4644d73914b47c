#include "dataplane/stream/stream.h"

#include <algorithm>
#include <array>
#include <utility>

#include "dataplane/archive/detour.h"
#include "dataplane/stream/itinerary.h"
#include "dataplane/stream/session_name.h"

namespace penstock::dataplane {
namespace {

constexpr unsigned kEndRepeats = 3;
/// More events than a socket's buffer holds, so the network alone has not lost them.
constexpr std::uint64_t kFarBehind = 10'000;

}  // namespace

Stream::Stream(Outlet outlet, Framing framing)
    : history_{outlet.history},
      has_records_{framing.has_records},
      receipts_{outlet.receipts != nullptr
                    ? std::make_unique<ReceiptPad>(*outlet.receipts, outlet.to)
                    : nullptr},
      packet_{outlet.pools, outlet.capabilities.max_segments},
      chain_above_{static_cast<std::uint32_t>(std::min(outlet.chain_above, framing.max_datagram))},
      pools_{outlet.pools},
      route_{std::move(outlet.route)},
      to_{outlet.to},
      recovery_{outlet.recovery},
      framing_{framing},
      salt_{outlet.salt},
      capacity_{static_cast<std::uint32_t>(
          std::min(outlet.capabilities.max_payload, framing.max_datagram) - framing.header_size)},
      runs_code_{outlet.runs_code},
      is_member_{outlet.is_member},
      is_causal_{outlet.is_causal},
      silence_{framing.first_silence},
      flow_{outlet.flow},
      pacer_{outlet.pacer},
      ticket_{*this, outlet.pacer.gate(outlet.port), flow_.priority},
      latest_values_{outlet.latest_values},
      itinerary_{outlet.itinerary} {
  // With a burst of 1, the time by which each turn comes late would be lost.
  if (flow_.rate != 0) rate_.emplace(flow_.rate, 2);
  // A tracked one has a notice before each event, so it must never copy one straight in.
  may_chain_ = chain_above_ < capacity_ || itinerary_ != nullptr;
  counters_.next.set(1);
}

void Stream::begin_session(std::uint64_t origin, journal::Position at) {
  if (is_in_session_) send_all_at_once();
  counters_.session.set(origin ^ salt_);
  counters_.next.set(1);
  trail_ = recalled_ = {};
  if (receipts_) receipts_->begin_session(session(), at);
  is_in_session_ = true;
  is_shut_ = has_had_gap_ = false;
  go_direct_if_free();
  hasten_heartbeat();
  start_session();
  tell_place();
}

void Stream::end_session() {
  if (!is_in_session_) return;
  send();
  release_latest(latest_.size());
  is_ending_ = true;
  if (queued() == 0) return finish_session();
  pacer_.line_up(ticket_);
}

void Stream::close() {
  is_ending_ = is_in_session_;
  if (is_ending_) send_all_at_once();
  ticket_.leave();
  if (receipts_) receipts_->report(0);
}

void Stream::finish_session() {
  is_in_session_ = is_ending_ = false;
  send_header_alone({.ends_session = true});
  has_spoken_ = true;
  ends_to_repeat_ = is_muted_ ? 0 : kEndRepeats;
}

void Stream::set_muted(bool is_muted) {
  if (is_muted == is_muted_) return;
  send();
  is_muted_ = is_muted;
  if (is_muted) {
    set_direct(false);
    note_queued();
  } else {
    go_direct_if_free();
    hasten_heartbeat();
  }
}

void Stream::add(const Convoy& convoy) {
  const Parcel& last = convoy.parcels.back();
  for (std::size_t next = 0; next != convoy.parcels.size(); ++next) {
    add(convoy.parcels[next]);
    next += extend_run({convoy.parcels.subspan(next), convoy.places + next});
  }
  stop_waiting_for_run(last);
  // While it is in the cache, as a later checksum would have to fetch it again.
  if (count_ != 0 && room_ < block_size(last)) send();
}

/// If the convoy's first event ends the run, adds as many of the others as fit.
[[gnu::always_inline]] inline std::size_t Stream::extend_run(Convoy convoy) {
  const std::size_t before = has_records_ ? wire::native::kRecordHeaderSize : wire::kLengthSize;
  const auto end_of = [&](const Parcel& each) {
    return each.event.data() - before + block_size(each);
  };
  if (run_end_ != end_of(convoy.parcels.front())) return 0;
  const auto fits = [&](const Parcel& each) { return end_of(each) - run_end_ <= room_; };
  std::span<Parcel> others = convoy.parcels.subspan(1);
  if (!fits(convoy.parcels.back())) {
    others = {others.begin(), std::ranges::partition_point(others, fits)};
  }
  if (others.empty()) return 0;
  if (history_ != nullptr) history_->add(trail_, {convoy.places + 1, others.size()});
  for (std::size_t i = 0; receipts_ && i < others.size(); ++i) receipts_->add(others[i].position);
  room_ -= static_cast<std::uint32_t>(end_of(others.back()) - run_end_);
  run_end_ = end_of(others.back());
  count_ += others.size();
  return others.size();
}

/// Unless a run could grow long enough to be chained.
void Stream::stop_waiting_for_run(const Parcel& latest) {
  if (may_chain_) return;
  settle();
  const bool is_open = count_ != 0 && !is_spoiled_ && (has_records_ || framing_.is_verbatim);
  open_format_ = is_open ? latest.format : nullptr;
}

void Stream::add_slowly(Parcel& parcel) {
  if (detour_ != nullptr) return detour_->divert(parcel);
  if (coming_stamp_ != 0) add_stamp(std::exchange(coming_stamp_, 0));
  if (itinerary_ != nullptr) {
    add_notice(wire::native::kPlaceNotice, bytes_in(itinerary_->of(*parcel.described)));
  }
  add_in_turn(parcel);
}

void Stream::add_in_turn(Parcel& parcel) {
  if (is_shut_) return counters_.dropped.add();
  if (!admit(parcel)) return signal_gap(1);
  if (is_conflating() && has_kept(latest_values_->put(latest_, *parcel.described, parcel.position)))
    return;
  number(parcel);
  if (is_direct_) put(parcel);
  if (is_muted_) pass_over(parcel);
  if (!is_direct_) note_queued();
}

void Stream::signal_gap(std::uint64_t count) {
  counters_.gaps.add();
  has_had_gap_ = true;
  if (is_shut_ || !numbers_gaps()) return;
  std::array<std::byte, sizeof count> bytes{};
  store(bytes.data(), count, std::endian::little);
  wire::native::Record notice{wire::native::kGapNotice, bytes};
  if (is_conflating() && has_kept(latest_values_->put(latest_, notice))) return;
  if (history_ != nullptr) {
    const auto [place, logged] = history_->log().append(notice.format, notice.event);
    number(place, journal::kNoPosition);
    notice = logged;
  }
  if (is_direct_) put_gap(notice.event);
  if (!is_direct_) note_queued();
}

void Stream::add_notice(FormatId kind, Bytes body) {
  if (!has_records_ || !is_in_session()) return;
  wire::native::Record notice{kind, body};
  if (is_conflating() && has_kept(latest_values_->put(latest_, notice))) return;
  // The queue knows how to send a record in fragments.
  if (is_direct_ && wire::native::Record::size_for(body.size()) > capacity_ && send())
    set_direct(false);
  const auto [place, logged] = history_->log().append(kind, body);
  number(place, journal::kNoPosition);
  if (is_direct_) append_copy(wire::native::Record::around(logged.event));
  if (is_direct_ && !is_unsent_) send();
  if (!is_direct_) note_queued();
}

void Stream::add_stamp(std::uint64_t stamp) {
  add_notice(wire::native::kStampNotice, bytes_in(stamp));
}

void Stream::tell_place() {
  if (itinerary_ != nullptr) add_notice(wire::native::kPlaceNotice, bytes_in(itinerary_->next));
}

void Stream::withhold() {
  counters_.unfollowed.add();
  signal_gap(1);
}

void Stream::keep_alive(Instant now, bool feed_is_live) {
  if (receipts_) receipts_->report(queued());
  feed_is_live = feed_is_live || (detour_ != nullptr && !detour_->has_caught_up());
  if (std::exchange(has_spoken_, false)) {
    silence_ = framing_.first_silence;
    heartbeat_due_ = now + silence_;
  }
  if (std::exchange(is_stale_, !feed_is_live) == feed_is_live && framing_.can_say_stale) {
    heartbeat_due_ = now;
  }
  if (now < heartbeat_due_ || count_ != 0) return;
  if (is_in_session_ ? is_stale_ && !framing_.can_say_stale : ends_to_repeat_ == 0) return;
  if (!is_in_session_) --ends_to_repeat_;
  send_header_alone({.ends_session = !is_in_session_});
  silence_ = std::min(2 * silence_, kLongestSilence);
  heartbeat_due_ = now + silence_;
}

void Stream::hasten_heartbeat() {
  has_spoken_ = false;
  heartbeat_due_ = {};
}

void Stream::note_request(Endpoint asker, std::uint64_t first) {
  counters_.requests.add();
  if (first >= next_number()) return;
  if (!history_->event(trail_for(first), first)) {
    counters_.note(StreamCounters::Lapse::kTooLate, asker);
  } else if (next_number() - first > kFarBehind) {
    counters_.note(StreamCounters::Lapse::kFarBehind, asker);
  }
}

std::string Stream::name_of(std::uint64_t session) const { return wire::to_string(spell(session)); }

void Stream::report(plant::StreamReport& report) const {
  if (const std::uint64_t hash = session()) report.session = name_of(hash);
  report.recovery = recovery_;
  report.next_sequence = next_number();
  report.is_catching_up = counters_.catching_up.value() != 0;
  report.slow = counters_.slowness();
  report.counters = counters_.readings();
}

void Stream::append_copy(Bytes front, Bytes back) {
  settle();
  const std::size_t size = front.size() + back.size();
  if (size > room_ && !send()) return;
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

bool Stream::send() {
  settle();
  if (count_ == 0) return is_direct_;
  open_format_ = nullptr;
  const bool is_spoiled = std::exchange(is_spoiled_, false);
  const std::uint16_t count = std::exchange(count_, 0);
  if (history_ != nullptr && (is_spoiled || !ticket_.gate.is_open())) [[unlikely]] {
    fall_behind();
    return false;
  }
  if (is_spoiled) {
    packet_.close();
    counters_.no_buffer.add(count);
    skip_to(next_number() + count);
  } else {
    write_header(packet_.header(),
                 {.count = count, .size = static_cast<std::uint16_t>(capacity_ - room_)});
    transmit(packet_.close());
    count_as_sent(count);
  }
  room_ = capacity_;
  return true;
}

void Stream::send_header_alone(Contents contents) {
  if (is_muted_ || !open_packet(framing_.header_size)) return;
  write_header(packet_.header(), contents);
  hand_to_port(packet_.close());
  counters_.heartbeats.add();
}

void Stream::send_made(Bytes header, Bytes body, rte_mbuf* buffer) {
  if (is_muted_) return;
  has_spoken_ = true;
  if (!open_packet(header.size())) return counters_.no_buffer.add();
  std::memcpy(packet_.header(), header.data(), header.size());
  place(body, buffer);  // into the first segment at worst, so this cannot fail
  transmit(packet_.close());
}

void Stream::hand_to_port(nic::Mbuf packet) {
  if (Mirror* mirror = mirror_.get()) [[unlikely]] {
    mirror->copy_sent(packet.get());
  }
  ticket_.gate.queue().send(std::move(packet), *route_);
}

void Stream::transmit(nic::Mbuf packet) {
  hand_to_port(std::move(packet));
  counters_.packets.add();
}

void Stream::count_as_sent(std::uint64_t events) {
  has_spoken_ = true;
  counters_.events.add(events);
  counters_.next.add(events);
}

bool Stream::open_packet(std::size_t header_size) {
  if (packet_.open(header_size)) return true;
  ticket_.gate.queue().flush();  // some NICs give mbufs back only when they are polled
  return packet_.open(header_size);
}

}  // namespace penstock::dataplane
