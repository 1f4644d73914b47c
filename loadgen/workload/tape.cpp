#include "loadgen/workload/tape.h"

#include <algorithm>

#include "wire/moldudp64.h"

namespace penstock::loadgen {

std::size_t Tape::max_event_size(std::size_t max_payload) {
  return max_payload - wire::moldudp64::kHeaderSize - wire::kLengthSize;
}

Tape::Place Tape::add(Bytes event) {
  const std::size_t size = std::max(event.size(), packing_.min_event_size);
  const std::size_t block = wire::kLengthSize + size;
  const auto offset = static_cast<std::uint32_t>(bytes_.size());
  if (!last_packet_takes(block)) packets_.push_back({.offset = offset});
  packets_.back().size += block;
  ++packets_.back().events;
  ++events_;

  bytes_.resize(offset + block);
  store_big(&bytes_[offset], static_cast<std::uint16_t>(size));
  std::byte* start = bytes_.data() + offset + wire::kLengthSize;
  std::copy_n(event.data(), event.size(), start);
  // Padding differs from event to event, so that the sink sees any that is misplaced.
  for (std::size_t i = event.size(); i < size; ++i) start[i] = static_cast<std::byte>(events_ + i);
  return {offset, static_cast<std::uint32_t>(packets_.size() - 1)};
}

bool Tape::last_packet_takes(std::size_t block) const {
  if (packets_.empty() || packets_.back().events == packing_.max_events) return false;
  return wire::moldudp64::kHeaderSize + packets_.back().size + block <= packing_.max_payload;
}

double Tape::events_per_packet() const {
  return static_cast<double>(events_) / static_cast<double>(packets_.size());
}

double Tape::wire_bytes_per_event() const {
  std::size_t total = 0;
  for (const Packet& packet : packets_) {
    total += bytes_on_the_wire(wire::moldudp64::kHeaderSize + packet.size);
  }
  return static_cast<double>(total) / static_cast<double>(events_);
}

}  // namespace penstock::loadgen
