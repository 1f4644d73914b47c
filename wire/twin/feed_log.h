#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/zeroed_array.h"
#include "wire/packet.h"

namespace penstock::wire::twin {

/// The latest events of a feed's session, as they were framed, for a twin to ask for. The oldest
/// make way. Used by one thread. Allocates only when it is made.
class FeedLog {
 public:
  /// `byte_order` is that of the events' lengths.
  FeedLog(std::size_t budget, std::endian byte_order);

  void clear() { oldest_ = newest_; }
  /// The events lie side by side, each after its length, and come later than all before.
  void append(Sequence first, std::span<const Bytes> events);

  /// `kMaxSequence` while it is empty.
  [[nodiscard]] Sequence first_held() const;

  /// Copies events in a row, from `first` on, until one is not held or does not fit.
  [[nodiscard]] Blocks copy(Sequence first, std::uint16_t count, MutableBytes to) const;

 private:
  struct Run {
    Sequence first{};
    std::uint64_t place = 0;  ///< counts the bytes ever written
    std::uint32_t count = 0;
  };

  [[nodiscard]] Run& run(std::uint64_t index) const { return runs_[index % runs_.size()]; }
  [[nodiscard]] std::uint64_t first_ending_after(Sequence number) const;

  std::endian byte_order_;
  ZeroedArray<std::byte> bytes_;
  ZeroedArray<Run> runs_;
  std::uint64_t head_ = 0;
  std::uint64_t oldest_ = 0;
  std::uint64_t newest_ = 0;  ///< the index after it
};

}  // namespace penstock::wire::twin
