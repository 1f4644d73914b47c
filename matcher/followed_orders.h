#pragma once

#include "matcher/burst.h"
#include "matcher/chains.h"

namespace penstock::matcher {

/// The open orders that streams follow: one record for each order and stream.
/// Used by one thread. Never allocates.
class FollowedOrders {
 public:
  struct Record {
    std::uint64_t order = 0;
    std::uint64_t quantity = 0;
    TargetId target = 0;
    std::uint32_t generation = 0;

    [[nodiscard]] std::uint64_t key() const { return order; }
  };

  explicit FollowedOrders(std::size_t capacity) : chains_{capacity, capacity / 2} {}

  [[nodiscard]] std::size_t size() const { return chains_.size(); }
  void prefetch(std::uint64_t order) const { __builtin_prefetch(&chains_.head_of(order)); }

  /// Returns false if the table is full.
  [[nodiscard]] bool insert(const Record& record) { return chains_.add(record) != kNone; }

  /// Calls `keep` with each record of an order, and removes those for which it returns false.
  /// It may change any part of the record, the order included.
  template <typename Keep>
  void update(std::uint64_t order, Keep keep) {
    auto* const head = &chains_.head_of(order);
    for (auto* link = head; *link != kNone;) {
      auto& [record, next] = chains_[*link];
      if (record.order == order && !keep(record)) {
        chains_.release(chains_.unlink(*link));
      } else if (&chains_.head_of(record.order) != head) {
        chains_.relink(chains_.unlink(*link));
      } else {
        link = &next;
      }
    }
  }

  /// Removes the records for which `is_dead` is true. Only while the table is full.
  template <typename IsDead>
  void sweep(IsDead is_dead) {
    for (auto at = static_cast<Chains<Record>::Link>(size()); at != kNone; --at) {
      if (!is_dead(chains_[at].value)) continue;
      auto* link = &chains_.head_of(chains_[at].value.order);
      while (*link != at) link = &chains_[*link].next;
      chains_.release(chains_.unlink(*link));
    }
  }

  void clear() { chains_.clear(); }
  /// Of all its records. This one allocates.
  [[nodiscard]] std::vector<std::uint64_t> orders() const { return chains_.keys(); }

 private:
  static constexpr auto kNone = Chains<Record>::kNone;

  Chains<Record> chains_;
};

}  // namespace penstock::matcher
