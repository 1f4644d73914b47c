#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "matcher/index/leaf.h"
#include "matcher/index/perfect_hash.h"

namespace penstock::matcher {

/// An event visits at most 2 to the power of this many leaves of a trie.
inline constexpr unsigned kMaxTrieDepth = 4;

class Branch;

/// Owns a branch, a leaf or nothing, in one word that says which without touching either.
class TrieNode {
 public:
  TrieNode() = default;
  explicit TrieNode(Leaf::Owner leaf)
      : word_{reinterpret_cast<std::uintptr_t>(leaf.release()) | kIsLeaf} {}
  explicit TrieNode(std::unique_ptr<Branch> branch)
      : word_{reinterpret_cast<std::uintptr_t>(branch.release())} {}
  TrieNode(TrieNode&& other) noexcept : word_{std::exchange(other.word_, 0)} {}
  TrieNode& operator=(TrieNode&& other) noexcept {
    std::swap(word_, other.word_);
    return *this;
  }
  ~TrieNode();

  [[nodiscard]] bool is_empty() const { return word_ == 0; }
  [[nodiscard]] bool is_leaf() const { return (word_ & kIsLeaf) != 0; }
  [[nodiscard]] const Leaf& leaf() const { return *reinterpret_cast<const Leaf*>(word_ - kIsLeaf); }
  [[nodiscard]] const Branch& branch() const { return *reinterpret_cast<const Branch*>(word_); }

 private:
  static constexpr std::uintptr_t kIsLeaf = 1;

  std::uintptr_t word_ = 0;
};

/// Tests a column once for all the entries that ask it to equal something.
class Branch {
 public:
  struct Child {
    Key key = 0;
    TrieNode node;
  };

  /// A view of the children that is small enough to keep in registers.
  struct Children {
    PerfectHash::Function place_of;
    const Child* table = nullptr;

    /// The one child that can have the key. Its node may be empty.
    [[nodiscard]] const Child* candidate(Key key) const { return table + place_of(key); }
  };

  Branch(ColumnId column, std::vector<Child> children, TrieNode rest);

  [[nodiscard]] ColumnId column() const { return column_; }
  [[nodiscard]] Children children() const { return {hash_.function(), table_.data()}; }
  /// The entries that ask no such thing. Every event goes on to them.
  [[nodiscard]] const TrieNode& rest() const { return rest_; }

 private:
  ColumnId column_;
  PerfectHash hash_;
  std::vector<Child> table_;
  TrieNode rest_;
};

/// The column that a trie of these entries would begin by testing, if any.
std::optional<ColumnId> top_column(std::span<const Entry> entries, std::span<const Column> columns);

/// Builds the subtrees in parallel. The entries must outlive the trie.
TrieNode build_trie(std::span<const Entry> entries, std::span<const Column> columns);

}  // namespace penstock::matcher
