#pragma once

#include <cstddef>
#include <cstdint>

#include "base/bytes.h"
#include "base/zeroed_array.h"

namespace penstock::dataplane {

/// Gives out memory that comes back in the same order. Used by one thread.
class FifoArena {
 public:
  /// The end of an allocation.
  enum class Mark : std::uint64_t {};

  explicit FifoArena(std::size_t size) : bytes_{size / kCacheLine * kCacheLine} {}

  /// Whole cache lines, or null unless `spare` bytes would still be free.
  std::byte* allocate(std::size_t size, std::size_t spare = 0) {
    if (head_ == tail_) head_ = tail_ = 0;  // so that only the pages which are needed are touched
    size = (size + kCacheLine - 1) / kCacheLine * kCacheLine;
    const std::size_t before_end = bytes_.size() - head_ % bytes_.size();
    const std::uint64_t start = head_ + (size > before_end ? before_end : 0);
    if (start + size + spare - tail_ > bytes_.size()) return nullptr;
    head_ = start + size;
    return &bytes_[start % bytes_.size()];
  }

  [[nodiscard]] Mark latest() const { return Mark{head_}; }
  void release_up_to(Mark mark) { tail_ = static_cast<std::uint64_t>(mark); }

 private:
  ZeroedArray<std::byte> bytes_;
  std::uint64_t head_ = 0;
  std::uint64_t tail_ = 0;
};

}  // namespace penstock::dataplane
