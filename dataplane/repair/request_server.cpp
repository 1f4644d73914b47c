#include "dataplane/repair/request_server.h"

#include "dataplane/archive/detour.h"
#include "dataplane/stream/feed_stream.h"
#include "dataplane/stream/native_stream.h"
#include "dataplane/stream/replier.h"
#include "dataplane/stream/session_name.h"

namespace penstock::dataplane {
namespace {

namespace native = wire::native;

matcher::Digest as_digest(const wire::SessionName& name) {
  matcher::Digest digest{};
  std::memcpy(digest.data(), name.data(), name.size());
  return digest;
}

RepairPolicy::Asker asker_in(const RequestServer::Call& call, const Stream* stream) {
  return {call.datagram.source.address, stream != nullptr ? stream->session() : 0};
}

/// Returns how many packets it sent to the whole group.
std::size_t resend(NativeStream& stream, native::Position from, const native::Request& request,
                   native::Crowd::Answer way, Replier& replier) {
  if (way == native::Crowd::Answer::kToAsker) {
    stream.resend(from, request, replier);
    stream.counters().repairs.add(replier.packets());
    return 0;
  }
  const std::size_t packets = stream.resend_to_all(from, request);
  stream.counters().group_repairs.add(packets);
  return packets;
}

}  // namespace

void RequestServer::enter(Stream& stream) {
  const matcher::Digest name = as_digest(spell(stream.session()));
  if (names_.find(name) == matcher::kNoSlot) streams_[names_.add(name)] = &stream;
}

void RequestServer::remove(const Stream& stream) {
  const wire::SessionName name = spell(stream.session());
  if (find(name) == &stream) names_.remove(as_digest(name));
}

Stream* RequestServer::find(const wire::SessionName& name) const {
  const matcher::Slot slot = names_.find(as_digest(name));
  return slot != matcher::kNoSlot ? streams_[slot] : nullptr;
}

void RequestServer::answer(const Call& call, const ChannelPlan& plan) {
  if (const auto request = wire::moldudp64::parse_request(call.datagram.payload)) {
    return answer(call, *request);
  }
  const std::optional<native::Packet> packet = native::parse(call.datagram.payload);
  if (packet && (std::holds_alternative<native::Request>(packet->body) ||
                 std::holds_alternative<native::DescriptionRequest>(packet->body))) {
    return answer(call, *packet, plan);
  }
  if (packet && std::holds_alternative<native::Progress>(packet->body))
    return take_progress(call, *packet);
  bad_.add();
}

/// It gets no reply, so it needs no allowance.
void RequestServer::take_progress(const Call& call, const native::Packet& packet) {
  Stream* const stream = find(spell(packet.header.session));
  if (stream == nullptr || stream->session() != packet.header.session) return;
  if (!policy_.allows(call.datagram.source.address, call.port, stream->destination().address)) {
    return foreign_.add();
  }
  if (Detour* detour = stream->detour()) {
    detour->note_progress(packet.header.number, std::get<native::Progress>(packet.body).window);
  }
  if (stream->is_causal()) stream->add_stamp(stamps_->load());
  stream->tell_place();
}

bool RequestServer::send_for(Stream& stream, std::uint64_t first, const Call& call) {
  if (errands_ == nullptr || is_answering_late_ || !stream.needs_journal_for(first)) return false;
  Errand* free = nullptr;
  for (Errand& errand : *errands_) {
    const bool is_free = errand.state.load(std::memory_order_relaxed) == Errand::State::kFree;
    if (!is_free && errand.session == stream.session()) return true;
    if (is_free) free = &errand;
  }
  if (free == nullptr) {
    capped_.add();
    return true;
  }
  stream.receipts()->report(stream.queued());
  free->session = stream.session();
  free->began = stream.receipts()->began();
  free->first = first;
  // Release and acquire: each change of state hands the errand's other members over.
  free->state.store(Errand::State::kAsked, std::memory_order_release);
  waiting_.at(free - errands_->data()) = {call.datagram,
                                          pools_.hold(call.datagram.buffer, call.datagram.payload),
                                          &call.queue, call.port};
  ++waiting_count_;
  return true;
}

bool RequestServer::answer_late(const ChannelPlan& plan, Instant now) {
  const std::size_t before = waiting_count_;
  for (std::size_t i = 0; waiting_count_ != 0 && i < waiting_.size(); ++i) {
    Errand& errand = errands_->at(i);
    if (errand.state.load(std::memory_order_acquire) != Errand::State::kDone) continue;
    const Waiting request = std::exchange(waiting_.at(i), {});
    Stream* const stream = find(spell(errand.session));
    if (stream != nullptr) stream->recall(errand.first, errand.found, errand.records);
    is_answering_late_ = true;
    if (stream != nullptr && request.view)
      answer({request.datagram, *request.queue, request.port, now}, plan);
    is_answering_late_ = false;
    errand.state.store(Errand::State::kFree, std::memory_order_relaxed);
    --waiting_count_;
  }
  return waiting_count_ != before;
}

std::uint64_t RequestServer::admit(const Call& call, const Stream* stream) {
  const Ipv4 destination = stream != nullptr ? stream->destination().address : Ipv4{};
  if (!policy_.allows(call.datagram.source.address, call.port, destination)) {
    foreign_.add();
    return 0;
  }
  const bool is_free = stream == nullptr || stream->can_repair();
  const std::uint64_t packets = is_free ? policy_.available(asker_in(call, stream), call.now) : 0;
  if (packets == 0) capped_.add();
  return packets;
}

void RequestServer::answer(const Call& call, const wire::moldudp64::Request& request) {
  Stream* const found = find(request.session);
  if (found == nullptr) return bad_.add();
  if (admit(call, found) == 0) return;
  auto* const stream = dynamic_cast<MoldStream*>(found);
  if (stream != nullptr && send_for(*stream, number_of(request.first), call)) return;
  nic::Mbuf packet = stream != nullptr ? stream->repair(request) : nullptr;
  if (!packet) return bad_.add();
  stream->note_request(call.datagram.source, number_of(request.first));
  stream->counters().repairs.add();
  call.queue.reply(std::move(packet), call.datagram);
  policy_.spend(asker_in(call, stream), 1, call.now);
}

// Only who knows a stream's session gets more back than they sent.
void RequestServer::answer(const Call& call, const native::Packet& packet,
                           const ChannelPlan& plan) {
  const auto& [header, body] = packet;
  Stream* found = find(spell(header.session));
  if (found != nullptr && found->session() != header.session) found = nullptr;
  const std::uint64_t allowed = admit(call, found);
  if (allowed == 0) return;

  Replier replier{call.queue, pools_, call.datagram, header};
  std::size_t to_group = 0;
  if (auto* const stream = dynamic_cast<NativeStream*>(found); stream == nullptr) {
    replier.reply(header.number, native::Unknown{});
  } else if (const auto* wanted = std::get_if<native::DescriptionRequest>(&body)) {
    const ndr::Format* format = plan.format_of(wanted->format);
    if (format == nullptr) return bad_.add();
    stream->counters().requests.add();
    stream->describe(*format, replier);
    stream->heartbeat(replier);
  } else {
    if (send_for(*stream, header.number, call)) return;
    native::Request request = std::get<native::Request>(body);
    request.packets = static_cast<std::uint16_t>(std::min<std::uint64_t>(request.packets, allowed));
    const native::Position from{header.number, request.offset};
    const auto way = stream->destination().address.is_multicast()
                         ? crowd_.judge(header.session, from, call.datagram.source, call.now)
                         : native::Crowd::Answer::kToAsker;
    stream->note_request(call.datagram.source, from.number);
    if (way == native::Crowd::Answer::kNone) return stream->counters().suppressed.add();
    to_group = resend(*stream, from, request, way, replier);
    stream->heartbeat(replier);
  }
  policy_.spend(asker_in(call, found), replier.packets() + to_group, call.now);
}

}  // namespace penstock::dataplane
