#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <vector>

#include "base/bytes.h"

namespace penstock::ndr {

/// Where a converted event is put: its struct first, then what its pointers lead to. It cannot
/// grow under those pointers, so a conversion that fills it starts again in a larger one.
class Arena {
 public:
  Arena(std::size_t struct_size, std::size_t limit)
      : bytes_(struct_size), struct_size_{struct_size}, used_{struct_size}, limit_{limit} {}

  [[nodiscard]] std::byte* data() { return bytes_.data(); }
  [[nodiscard]] Bytes struct_bytes() const { return {bytes_.data(), struct_size_}; }
  [[nodiscard]] Bytes used_bytes() const { return {bytes_.data(), used_}; }

  /// Frees all but the struct.
  void rewind() { used_ = struct_size_; }

  /// Null if there is no room. The alignment is a power of two, up to 8.
  std::byte* take(std::size_t size, std::size_t alignment) {
    const std::size_t padding = -used_ & (alignment - 1);
    wanted_ = used_ + padding + size;
    if (wanted_ > bytes_.size()) return nullptr;
    if (padding != 0) std::memset(&bytes_[used_], 0, padding);
    used_ = wanted_;
    return &bytes_[used_ - size];
  }

  /// Makes room for what `take` last refused, unless that is past the limit. Loses the content.
  bool grow() {
    if (wanted_ > limit_) return false;
    bytes_ = std::vector<std::byte>(std::clamp(2 * bytes_.size(), wanted_, limit_));
    return true;
  }

 private:
  std::vector<std::byte> bytes_;
  std::size_t struct_size_;
  std::size_t used_;
  std::size_t wanted_ = 0;
  std::size_t limit_;
};

}  // namespace penstock::ndr
