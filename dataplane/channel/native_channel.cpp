#include "dataplane/channel/native_channel.h"

#include <utility>

#include "dataplane/stream/replier.h"
#include "dataplane/stream/session_name.h"

namespace penstock::dataplane {

using namespace wire::native;

NativeChannel::NativeChannel(const plant::Channel& spec, const Workplace& workplace)
    : Channel{workplace},
      pools_{workplace.benches.front().pools},
      queue_{workplace.queue},
      incarnation_{spec.incarnation},
      is_direct_{spec.is_direct},
      intake_{spec.name,
              std::min(workplace.max_payload, kMaxDatagram) -
                  (spec.route ? wire::cluster::kCarriageSize : 0),
              fanout().shard(0).history()->log(), *this, workplace.socket_buffer} {}

void NativeChannel::resume(const Resumption& from) {
  fanout().resume(incarnation_, from.session, from.next);
  for (const auto [session, next] : from.publishers) intake_.remember(session, next);
}

std::optional<Intake::Storage> NativeChannel::storage() const {
  const Recorder* recorder = fanout().recorder();
  if (recorder == nullptr) return std::nullopt;
  return Intake::Storage{recorder->position(), recorder->synced.value(), recorder->room()};
}

void NativeChannel::attribute(std::uint64_t session, std::uint64_t number, bool is_durable) {
  if (Recorder* recorder = fanout().recorder()) recorder->attribute(session, number, is_durable);
  if (trunk_ != nullptr) trunk_->author()->attribute(session, number);
}

void NativeChannel::take_up(const ChannelPlan& plan, Instant /*now*/) {
  if (fanout().take_up(plan)) intake_.require(plan.admission.passes);
}

void NativeChannel::accept(const nic::Datagram& datagram, std::size_t /*line*/, Instant now) {
  show_to_mirror(datagram);
  if (!admits(datagram)) return;
  const std::optional<Packet> packet = parse(datagram.payload);
  if (!packet) return unreadable_packets_.add();
  if (trunk_ == nullptr || trunk_->author() != nullptr) return take(*packet, datagram, 0, now);
  if (lobby_.value().admit(packet->header.session, datagram, now))
    trunk_->carry_to_home(datagram.payload);
}

void NativeChannel::take(const Packet& packet, const nic::Datagram& datagram, plant::Seat edge,
                         Instant now) {
  bytes_.add(datagram.payload.size());
  buffer_ = datagram.buffer;
  publisher_ = packet.header.session;
  now_ = now;
  const std::optional<Packet> reply = intake_.accept(packet, now);
  if (!reply) return;
  if (std::holds_alternative<Ack>(reply->body)) return postpone_ack({&datagram, edge, *reply});
  send({&datagram, edge, *reply});
}

void NativeChannel::join(Trunk& trunk) {
  trunk_ = &trunk;
  lobby_.emplace(queue_, pools_);
}

void NativeChannel::accept_carried(const nic::Datagram& datagram, plant::Seat edge, Instant now) {
  if (const std::optional<Packet> packet = parse(datagram.payload))
    take(*packet, datagram, edge, now);
}

void NativeChannel::accept_reply(Bytes datagram) {
  if (const std::optional<Packet> packet = parse(datagram))
    lobby_.value().reply(packet->header.session, datagram);
}

void NativeChannel::run_timers(Instant now) {
  if (now < fanout().next_sweep()) return;
  intake_.sweep(now);
  if (lobby_) lobby_->sweep(now);
  fanout().sweep(now);
}

void NativeChannel::close() {
  intake_.sweep(kNever);
  lobby_.reset();
  fanout().close();
}

Intake::Verdict NativeChannel::verdict_on(FormatId format) {
  if (fanout().plan().binding_of(format) != nullptr) return {.is_accepted = true};
  return {.refusal = tray_.refusal_of(format, now_)};
}

std::size_t NativeChannel::events(FormatId format, std::span<const Bytes> events) {
  const schemas::Binding& binding = *fanout().plan().binding_of(format);
  if (trunk_ == nullptr) return live_fanout().add(events, binding, buffer_);
  events = without_repeats(events, format);
  const std::size_t bad = events.empty() ? 0 : live_fanout().add(events, binding, buffer_);
  fanout().finish_burst();  // while the author knows whose they are
  return bad;
}

std::span<const Bytes> NativeChannel::without_repeats(std::span<const Bytes> events,
                                                      FormatId format) {
  return events.subspan(trunk_->author()->add_repeats(events, format));
}

void NativeChannel::add_lost(std::uint64_t count) {
  lost_.add(count);
  live_fanout().add_gap(count);
}

/// Direct subscribers may have had them. On another channel, they were never published.
void NativeChannel::note_untaken(std::uint64_t count) {
  if (is_direct_) add_lost(count);
}

/// A lane may have closed while its outputs were on their way, which harms nobody.
bool NativeChannel::other_record(const Record& record) {
  if (const std::optional<std::uint64_t> missed = gap_of_publisher(record)) {
    add_lost(std::max<std::uint64_t>(*missed, 1));
    return true;
  }
  if (!is_lane(record.format)) {
    live_fanout().add_malformed();
    return false;
  }
  if (!live_fanout().add_to_lane(record.format, record.event)) unwanted_outputs_.add();
  return true;
}

void NativeChannel::fragment(Seat seat, Bytes bytes) {
  Fragments& held = fragments_[seat];
  nic::Mbuf view = held.has_hole ? nullptr : pools_.hold(buffer_, bytes);
  held.has_hole = !view;
  if (!view) return;
  rte_mbuf* previous = std::exchange(held.last, view.get());
  if (previous == nullptr) {
    held.first = std::move(view);
  } else {
    previous->next = view.release();
  }
}

bool NativeChannel::large_event(Seat seat, const EventLog::Entry& entry) {
  const Fragments held = std::exchange(fragments_[seat], {});
  const schemas::Binding* binding = fanout().plan().binding_of(entry.record.format);
  if (binding == nullptr) return other_record(entry.record);
  if (trunk_ != nullptr && without_repeats({&entry.record.event, 1}, entry.record.format).empty())
    return true;
  return live_fanout().add_large(entry, *binding, held.first.get());
}

/// A publisher's session is random, so no other run of this channel can have had the same name.
Fanout& NativeChannel::live_fanout() {
  if (!fanout().is_in_session()) [[unlikely]] {
    const std::uint64_t origin = hash_of({incarnation_, publisher_});
    fanout().begin_session(origin, spell(origin), 1);
  }
  return fanout();
}

/// A run of packets from one publisher gets one acknowledgement.
void NativeChannel::postpone_ack(Reply reply) {
  if (ack_ && ack_->packet.header.session != reply.packet.header.session) acknowledge();
  if (ack_) {
    const Ack& earlier = std::get<Ack>(ack_->packet.body);
    Ack& later = std::get<Ack>(reply.packet.body);
    const bool is_still_stuck = Position{ack_->packet.header.number, earlier.offset} ==
                                Position{reply.packet.header.number, later.offset};
    later.wants_resend = later.wants_resend || (earlier.wants_resend && is_still_stuck);
  }
  ack_ = reply;
}

void NativeChannel::acknowledge() {
  if (ack_) send(*std::exchange(ack_, std::nullopt));
}

void NativeChannel::send(const Reply& reply) {
  const auto& [header, body] = reply.packet;
  if (reply.edge == 0)
    return Replier{queue_, pools_, *reply.request, header}.reply(header.number, body);
  std::array<std::byte, kMinDatagram> datagram;
  trunk_->carry_reply(reply.edge, {datagram.data(), write(datagram.data(), header, body)});
}

void NativeChannel::report(plant::ChannelReport& report) const {
  const Intake::Counters& intake = intake_.counters();
  const std::uint64_t unreadable = unreadable_packets_.value();
  const std::uint64_t malformed_packets = unreadable + intake.malformed_packets.value();
  report.counters = {{"events", fanout().events()},
                     {"lost", lost_.value()},
                     {"duplicates", intake.duplicates.value()},
                     {"malformed", malformed_packets + fanout().malformed_events()},
                     {"malformed_packets", malformed_packets},
                     {"packets", unreadable + intake.packets.value()},
                     {"foreign_packets", foreign_packets()},
                     {"bytes", bytes_.value()},
                     {"unwanted_outputs", unwanted_outputs_.value()},
                     {"early_packets", intake.early_packets.value()},
                     {"publishers", intake.publishers.value()},
                     {"refusals", intake.refusals.value()},
                     {"abandoned", intake.abandoned.value()}};
  fanout().report(report);
  report.state = report.session.empty() ? "waiting" : "live";
}

Result<std::unique_ptr<Stream>> NativeChannel::open_feed_stream(
    Stream::Outlet /*outlet*/, const plant::StreamOptions& /*options*/,
    const Shard& /*shard*/) const {
  return fail("a native channel has only native streams");
}

}  // namespace penstock::dataplane
