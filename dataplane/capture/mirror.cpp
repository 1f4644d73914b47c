#include "dataplane/capture/mirror.h"

#include <algorithm>

#include "base/copy_past_cache.h"
#include "nic/listening.h"
#include "wire/capture/pcapng_writer.h"

namespace penstock::dataplane {
namespace {

namespace pcapng = wire::capture::pcapng;

Duration time_of_day() { return std::chrono::system_clock::now().time_since_epoch(); }

/// Whole lines go straight to memory, so that they neither wait for it nor push the index out of
/// the cache. A store fence must follow.
std::byte* copy_past_cache(Bytes from, std::byte* to) {
  const std::size_t lead =
      std::min(-reinterpret_cast<std::uintptr_t>(to) % kCacheLine, from.size());
  const std::size_t end = from.size() - (from.size() - lead) % kCacheLine;
  std::memcpy(to, from.data(), lead);
  for (std::size_t at = lead; at < end; at += kCacheLine) copy_line_past_cache(&from[at], to + at);
  return std::ranges::copy(from.subspan(end), to + end).out;
}

/// Returns where the payload goes, or null.
std::byte* begin_packet(Pipe& pipe, Endpoint source, Endpoint destination, std::size_t size) {
  std::byte* const start =
      pipe.claim({.kind = Item::Kind::kPacket}, sizeof(pcapng::Envelope) + size);
  if (start == nullptr) return nullptr;
  const pcapng::Envelope envelope{time_of_day(), source, destination};
  std::memcpy(start, &envelope, sizeof envelope);
  return start + sizeof envelope;
}

}  // namespace

void Mirror::copy_received(const nic::Datagram& datagram) {
  copy(datagram.source, nic::on_the_wire(datagram.destination, source_.address), datagram.payload);
}

void Mirror::copy(Endpoint source, Endpoint destination, Bytes payload) {
  std::byte* const to = begin_packet(pipe_, source, destination, payload.size());
  if (to == nullptr) return missed_.add();
  copy_past_cache(payload, to);
  has_news_ = true;
}

void Mirror::publish() {
  if (!std::exchange(has_news_, false)) return;
  await_copies_past_cache();
  pipe_.publish();
}

void Mirror::copy_sent(const rte_mbuf* payload) {
  std::byte* to = begin_packet(pipe_, source_, destination_, payload->pkt_len);
  if (to == nullptr) return missed_.add();
  for (const rte_mbuf* segment = payload; segment != nullptr; segment = segment->next) {
    to = copy_past_cache(nic::segment_bytes(segment), to);
  }
  has_news_ = true;
  publish();
}

void Mirror::empty_into(std::string& file) {
  // The room is freed only at the end, so that this does end, and the count follows the packets.
  while (const Item* item = pipe_.peek()) {
    pcapng::append_datagram(file, item->as<pcapng::Envelope>(),
                            item->bytes().subspan(sizeof(pcapng::Envelope)));
    pipe_.take(*item);
  }
  pipe_.release();
  const std::uint64_t missed = missed_.value();
  if (std::exchange(missed_as_told_, missed) != missed) {
    pcapng::append_missed(file, time_of_day(), missed);
  }
}

}  // namespace penstock::dataplane
