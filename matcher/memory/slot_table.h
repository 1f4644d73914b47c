#pragma once

#include <cstddef>
#include <cstdint>

#include "base/bytes.h"
#include "base/zeroed_array.h"
#include "matcher/language/digest.h"

namespace penstock::matcher {

/// A position in the arrays that hold what is known of a key or an order. Counts from 1.
using Slot = std::uint32_t;
inline constexpr Slot kNoSlot = 0;

/// Gives slots to names. A chained hash table of fixed capacity, because a growing one would stall
/// its worker to rehash. Used by one thread. Never allocates.
class SlotTable {
 public:
  explicit SlotTable(std::size_t capacity);

  [[nodiscard]] std::size_t size() const { return size_; }

  void prefetch(Digest name) const { __builtin_prefetch(&head_of(name)); }
  [[nodiscard]] Slot find(Digest name) const { return link_to(name); }
  /// The name must be new. Gives no slot if the table is full.
  Slot add(Digest name);
  void remove(Digest name);
  /// `from` must be there, and `to` new.
  void rename(Digest from, Digest to);
  void clear();

 private:
  struct Cell {
    Digest name{};
    Slot next = kNoSlot;
  };

  /// Names come in strides, so the bucket is taken from the top of a product.
  [[nodiscard]] Slot& head_of(Digest name) const {
    return heads_[name[0] * kGoldenSpread >> hash_shift_];
  }
  [[nodiscard]] Slot& link_to(Digest name) const;
  Slot unlink(Digest name);
  void link(Slot slot, Digest name);

  ZeroedArray<Slot> heads_;
  ZeroedArray<Cell> cells_;
  unsigned hash_shift_;
  Slot ever_used_ = 0;
  Slot free_ = kNoSlot;
  std::size_t size_ = 0;
};

}  // namespace penstock::matcher
