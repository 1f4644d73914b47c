#include "matcher/followed_orders.h"

#include <algorithm>
#include <bit>

namespace penstock::matcher {

FollowedOrders::FollowedOrders(std::size_t capacity)
    : heads_{std::bit_ceil(std::max<std::size_t>(capacity / 2, 2))},
      cells_{capacity + 1},
      hash_shift_{static_cast<unsigned>(std::countl_zero(heads_.size() - 1))} {}

bool FollowedOrders::insert(const Record& record) {
  if (size_ + 1 == cells_.size()) return false;
  Link at = free_;
  if (at == kNone) {
    at = ++ever_used_;
  } else {
    free_ = cells_[at].next;
  }
  cells_[at].record = record;
  push(head_of(record.order), at);
  ++size_;
  return true;
}

std::vector<std::uint64_t> FollowedOrders::orders() const {
  std::vector<bool> is_free(ever_used_ + 1);
  for (Link at = free_; at != kNone; at = cells_[at].next) is_free[at] = true;
  std::vector<std::uint64_t> all;
  for (Link at = 1; at <= ever_used_; ++at) {
    if (!is_free[at]) all.push_back(cells_[at].record.order);
  }
  return all;
}

void FollowedOrders::clear() {
  // By the cells rather than the buckets, so that the cost follows what the session used.
  for (Link at = 1; at <= ever_used_; ++at) head_of(cells_[at].record.order) = kNone;
  ever_used_ = 0;
  free_ = kNone;
  size_ = 0;
}

}  // namespace penstock::matcher
