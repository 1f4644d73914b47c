#include "wire/held_packets.h"

#include <algorithm>
#include <limits>
#include <new>
#include <tuple>

namespace penstock::wire {

HeldPackets::HeldPackets(plant::Framing framing, std::size_t budget)
    : framing_{framing},
      ring_{std::clamp<std::size_t>(budget, footprint(kMaxDatagram),
                                    std::numeric_limits<std::uint32_t>::max())},
      heap_{ring_.size() / footprint(0)} {}

bool HeldPackets::hold(const Packet& packet, Bytes datagram, Instant now) {
  const std::size_t size = footprint(datagram.size());
  if (wrap_at_ == 0 && next_ + size > ring_.size() && size <= oldest_) {
    wrap_at_ = std::exchange(next_, 0);
  }
  if (next_ + size > (wrap_at_ == 0 ? ring_.size() : oldest_)) return false;

  new (&ring_[next_]) Header{.arrival = now, .size = static_cast<std::uint32_t>(datagram.size())};
  std::memcpy(&ring_[next_] + sizeof(Header), datagram.data(), datagram.size());
  heap_[count_++] = {.first = packet.first,
                     .rank = packet.ends_session ? 1U : 0U,
                     .offset = static_cast<std::uint32_t>(next_)};
  std::push_heap(heap_.begin(), heap_.begin() + count_, comes_later);
  next_ += size;
  return true;
}

HeldPackets::Held HeldPackets::lowest() const {
  const Place& place = heap_[0];
  const Bytes datagram{&ring_[place.offset] + sizeof(Header), header_at(place.offset).size};
  return {*parse(framing_, datagram, Room{room_}), datagram};
}

void HeldPackets::release_lowest() {
  header_at(heap_[0].offset).is_released = true;
  std::pop_heap(heap_.begin(), heap_.begin() + count_--, comes_later);
  if (empty()) {
    oldest_ = next_ = wrap_at_ = 0;  // so that the usual short wait stays in the same few pages
    return;
  }
  while (header_at(oldest_).is_released) {
    oldest_ += footprint(header_at(oldest_).size);
    if (oldest_ == wrap_at_) oldest_ = wrap_at_ = 0;
  }
}

bool HeldPackets::comes_later(const Place& a, const Place& b) {
  return std::tie(a.first, a.rank) > std::tie(b.first, b.rank);
}

std::size_t HeldPackets::footprint(std::size_t datagram_size) {
  return sizeof(Header) + (datagram_size + alignof(Header) - 1) / alignof(Header) * alignof(Header);
}

HeldPackets::Header& HeldPackets::header_at(std::size_t offset) const {
  return *std::launder(reinterpret_cast<Header*>(&ring_[offset]));
}

}  // namespace penstock::wire
