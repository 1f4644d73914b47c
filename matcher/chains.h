#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/zeroed_array.h"

namespace penstock::matcher {

/// The buckets and cells of a chained hash table. Its capacity is fixed, because a growing one
/// would stall its worker to rehash. A `Value` has a `key()`. Used by one thread. Never allocates.
template <typename Value>
class Chains {
 public:
  using Link = std::uint32_t;
  static constexpr Link kNone = 0;

  struct Cell {
    Value value{};
    Link next = kNone;
  };

  Chains(std::size_t capacity, std::size_t buckets)
      : heads_{std::bit_ceil(std::max<std::size_t>(buckets, 2))},
        cells_{capacity + 1},
        hash_shift_{static_cast<unsigned>(std::countl_zero(heads_.size() - 1))} {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Cell& operator[](Link at) const { return cells_[at]; }
  /// Keys come in strides, so the bucket is taken from the top of a product.
  [[nodiscard]] Link& head_of(std::uint64_t key) const {
    return heads_[key * kGoldenSpread >> hash_shift_];
  }

  /// Gives `kNone` if it is full.
  Link add(const Value& value) {
    if (size_ + 1 == cells_.size()) return kNone;
    const Link at = free_ != kNone ? std::exchange(free_, cells_[free_].next) : ++ever_used_;
    cells_[at].value = value;
    relink(at);
    ++size_;
    return at;
  }

  /// Takes a cell out of its chain. It must then be relinked or released.
  Link unlink(Link& link) { return std::exchange(link, cells_[link].next); }
  void relink(Link at) { cells_[at].next = std::exchange(head_of(cells_[at].value.key()), at); }
  void release(Link at) {
    cells_[at].next = std::exchange(free_, at);
    --size_;
  }

  void clear() {
    // By the cells rather than the buckets, so that the cost follows what the session used.
    for (Link at = 1; at <= ever_used_; ++at) head_of(cells_[at].value.key()) = kNone;
    ever_used_ = free_ = kNone;
    size_ = 0;
  }

  /// Of all its values. This one allocates.
  [[nodiscard]] std::vector<std::uint64_t> keys() const {
    std::vector<bool> is_free(ever_used_ + 1);
    for (Link at = free_; at != kNone; at = cells_[at].next) is_free[at] = true;
    std::vector<std::uint64_t> all;
    for (Link at = 1; at <= ever_used_; ++at) {
      if (!is_free[at]) all.push_back(cells_[at].value.key());
    }
    return all;
  }

 private:
  ZeroedArray<Link> heads_;
  ZeroedArray<Cell> cells_;
  unsigned hash_shift_;
  Link ever_used_ = kNone;
  Link free_ = kNone;
  std::size_t size_ = 0;
};

}  // namespace penstock::matcher
