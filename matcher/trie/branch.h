#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>

#include "matcher/trie/child_table.h"
#include "matcher/trie/path.h"

namespace penstock::matcher {

/// Tests one column once for many entries.
struct Branch {
  enum class Method : std::uint8_t {
    kHash,      ///< a child for each key that entries list
    kPatterns,  ///< the same, but an event has a key for each pattern that it matches
    kRanges,    ///< a few children, each with the range that its entries lie in
  };

  /// A method and its column. `kRanges` with no column only cuts a large group into small ones.
  struct Test {
    Method method = Method::kHash;
    Lane lane = kSpareLane;
    ColumnId column = kNoColumn;
  };

  /// Counted without their copies. The worker does not read these.
  struct Census {
    std::size_t entries = 0;
    std::size_t in_rest = 0;
    std::size_t when_built = 0;
  };

  Test test;
  TrieNode rest;  ///< the entries that the test says nothing of; every event goes on to them
  Census census;
};

struct KeyBranch : Branch {
  KeyBranch(const Branch& common, std::span<const ChildTable::Child> all)
      : Branch{common}, children{all} {}

  ChildTable children;
};

/// Sorts entries by where their ranges start, or by where they end. No entry is copied: an event
/// visits every child whose hull has its key.
struct RangeBranch : Branch {
  static constexpr std::size_t kMaxChildren = 16;

  /// An arc, unrolled so that it does not wrap.
  struct Span {
    Int128 low = 0;
    Int128 high = 0;
  };

  /// An entry's place in the branch's order. No two are equal.
  struct Rank {
    Int128 bound = 0;
    const std::byte* term = nullptr;

    friend std::strong_ordering operator<=>(const Rank&, const Rank&) = default;
  };

  static Span span_of(Arc arc) { return {arc.low, Int128{arc.low} + arc.width}; }
  static Arc hull_of(Arc a, Arc b);

  /// Nothing if the entry belongs with the rest.
  [[nodiscard]] std::optional<Arc> arc_of(const Entry& entry) const;
  [[nodiscard]] Rank rank_of(const Entry& entry, Arc arc) const;
  [[nodiscard]] std::size_t child_for(const Entry& entry, Arc arc) const;

  std::size_t count = 0;
  std::array<Arc, kMaxChildren> hulls;
  std::array<TrieNode, kMaxChildren> children;
  bool is_by_end = false;
  std::array<Rank, kMaxChildren - 1> cuts;  ///< where each child after the first begins
};

/// Calls `visit` with each node right under a branch, its rest included. Some may be empty.
template <typename Visit>
void for_each_child(const Branch& branch, Visit visit) {
  if (branch.test.method == Branch::Method::kRanges) {
    for (const TrieNode child : static_cast<const RangeBranch&>(branch).children) visit(child);
  } else {
    for (const auto& child : static_cast<const KeyBranch&>(branch).children.places())
      visit(child.node);
  }
  visit(branch.rest);
}

/// Frees one node, and none under it.
struct FreeNode {
  void operator()(Branch* branch) const;
};

/// Frees a node and all under it.
void destroy(TrieNode node);

}  // namespace penstock::matcher
