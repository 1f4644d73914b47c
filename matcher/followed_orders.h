#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/bytes.h"
#include "base/zeroed_array.h"
#include "matcher/burst.h"

namespace penstock::matcher {

/// The open orders that streams follow: one record for each order and stream.
///
/// A chained hash table of fixed capacity, because a growing one would stall its worker to rehash.
/// Used by one thread. Never allocates.
class FollowedOrders {
 public:
  struct Record {
    std::uint64_t order = 0;
    std::uint64_t quantity = 0;
    TargetId target = 0;
    std::uint32_t generation = 0;
  };

  explicit FollowedOrders(std::size_t capacity);

  [[nodiscard]] std::size_t size() const { return size_; }
  void prefetch(std::uint64_t order) const { __builtin_prefetch(&head_of(order)); }

  /// Returns false if the table is full.
  [[nodiscard]] bool insert(const Record& record);

  /// Calls `keep` with each record of an order, and removes those for which it returns false.
  /// It may change any part of the record, the order included.
  template <typename Keep>
  void update(std::uint64_t order, Keep keep) {
    for (Link* link = &head_of(order); *link != kNone;) {
      const Link at = *link;
      Cell& cell = cells_[at];
      const bool stays = cell.record.order != order || keep(cell.record);
      if (stays && &head_of(cell.record.order) == &head_of(order)) {
        link = &cell.next;
        continue;
      }
      *link = cell.next;
      push(stays ? head_of(cell.record.order) : free_, at);
      size_ -= stays ? 0 : 1;
    }
  }

  void clear();
  /// Of all its records. This one allocates.
  [[nodiscard]] std::vector<std::uint64_t> orders() const;

 private:
  using Link = std::uint32_t;
  static constexpr Link kNone = 0;

  struct Cell {
    Record record;
    Link next = kNone;
  };

  /// Order numbers come in strides, so the bucket is taken from the top of a product.
  [[nodiscard]] Link& head_of(std::uint64_t order) const {
    return heads_[order * kGoldenSpread >> hash_shift_];
  }

  void push(Link& list, Link at) {
    cells_[at].next = list;
    list = at;
  }

  ZeroedArray<Link> heads_;
  ZeroedArray<Cell> cells_;
  unsigned hash_shift_;
  Link ever_used_ = 0;
  Link free_ = kNone;
  std::size_t size_ = 0;
};

}  // namespace penstock::matcher
