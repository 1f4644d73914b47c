#pragma once

#include <cstddef>
#include <cstdint>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/zeroed_array.h"
#include "wire/framing.h"

namespace penstock::wire {

/// Copies of datagrams that must wait, handed back lowest number first.
///
/// They are copied so that waiting never starves a port of buffers. The copies lie in a ring, in
/// order of arrival, under a fixed budget. Used by one thread. Never allocates.
class HeldPackets {
 public:
  struct Held {
    Packet packet;
    Bytes datagram;
  };

  HeldPackets(plant::Framing framing, std::size_t budget);

  [[nodiscard]] bool empty() const { return count_ == 0; }

  [[nodiscard]] bool is_mostly_full() const {
    const std::size_t used = wrap_at_ == 0 ? next_ - oldest_ : ring_.size() - (oldest_ - next_);
    return used > ring_.size() / 4 * 3;
  }

  /// Returns false if there is no room. There always is when it is empty.
  [[nodiscard]] bool hold(const Packet& packet, Bytes datagram, Instant now);

  // These need a packet to be held.
  [[nodiscard]] Sequence lowest_number() const { return heap_[0].first; }
  /// Valid until the next call.
  [[nodiscard]] Held lowest() const;
  void release_lowest();
  [[nodiscard]] Instant earliest_arrival() const { return header_at(oldest_).arrival; }

 private:
  struct Header {
    Instant arrival;
    std::uint32_t size = 0;
    bool is_released = false;
  };

  struct Place {
    Sequence first{};
    std::uint32_t rank = 0;  ///< puts a session's end after its events
    std::uint32_t offset = 0;
  };

  static bool comes_later(const Place& a, const Place& b);
  static std::size_t footprint(std::size_t datagram_size);
  [[nodiscard]] Header& header_at(std::size_t offset) const;

  plant::Framing framing_;
  ZeroedArray<std::byte> ring_;
  ZeroedArray<Place> heap_;
  ZeroedArray<Bytes> room_{kMaxEvents};
  std::size_t count_ = 0;
  std::size_t oldest_ = 0;
  std::size_t next_ = 0;
  std::size_t wrap_at_ = 0;  ///< where the copies before the wrap end; 0 if none have wrapped
};

}  // namespace penstock::wire
