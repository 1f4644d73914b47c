#include "matcher/memory/slot_table.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace penstock::matcher {

SlotTable::SlotTable(std::size_t capacity)
    : heads_{std::bit_ceil(std::max<std::size_t>(capacity, 2))},
      cells_{capacity + 1},
      hash_shift_{static_cast<unsigned>(std::countl_zero(heads_.size() - 1))} {}

Slot SlotTable::add(Digest name) {
  if (size_ + 1 == cells_.size()) return kNoSlot;
  const Slot slot = free_ != kNoSlot ? std::exchange(free_, cells_[free_].next) : ++ever_used_;
  link(slot, name);
  ++size_;
  return slot;
}

void SlotTable::remove(Digest name) {
  const Slot slot = unlink(name);
  if (slot == kNoSlot) return;
  cells_[slot].next = std::exchange(free_, slot);
  --size_;
}

void SlotTable::rename(Digest from, Digest to) { link(unlink(from), to); }

void SlotTable::clear() {
  // By the cells rather than the buckets, so that the cost follows what the session used.
  for (Slot slot = 1; slot <= ever_used_; ++slot) head_of(cells_[slot].name) = kNoSlot;
  ever_used_ = free_ = kNoSlot;
  size_ = 0;
}

Slot& SlotTable::link_to(Digest name) const {
  Slot* link = &head_of(name);
  while (*link != kNoSlot && cells_[*link].name != name) link = &cells_[*link].next;
  return *link;
}

Slot SlotTable::unlink(Digest name) {
  Slot& link = link_to(name);
  return link == kNoSlot ? kNoSlot : std::exchange(link, cells_[link].next);
}

void SlotTable::link(Slot slot, Digest name) {
  cells_[slot] = {name, std::exchange(head_of(name), slot)};
}

}  // namespace penstock::matcher
