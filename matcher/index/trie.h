#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "matcher/index/leaf.h"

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
///
/// Its children are in a hash table of its own, which unlike a general one can be prefetched with
/// one multiplication and searched in one cache line.
class Branch {
 public:
  struct Child {
    Key key = 0;
    TrieNode node;
  };

  Branch(ColumnId column, std::vector<Child> children, TrieNode rest);

  [[nodiscard]] ColumnId column() const { return column_; }
  /// The entries that ask no such thing. Every event goes on to them.
  [[nodiscard]] const TrieNode& rest() const { return rest_; }

  void prefetch(Key key) const { __builtin_prefetch(&table_[home_of(key)]); }
  /// An empty node if no entry lists the key.
  [[nodiscard]] const TrieNode& child(Key key) const {
    // The first step is taken without a branch, as a quarter of all keys need it.
    const std::size_t home = home_of(key);
    return table_[place_of(key, home + (table_[home].key != key ? 1 : 0))].node;
  }

 private:
  [[nodiscard]] std::size_t home_of(Key key) const {
    return (key ^ key >> 32) * 0x9E37'79B9'7F4A'7C15U >> hash_shift_;
  }

  [[nodiscard]] std::size_t place_of(Key key, std::size_t from) const {
    for (std::size_t at = from;; ++at) {
      at &= last_place_;
      if (table_[at].key == key || table_[at].node.is_empty()) [[likely]]
        return at;
    }
  }

  ColumnId column_;
  std::vector<Child> table_;  ///< at most half full
  std::size_t last_place_;
  unsigned hash_shift_;
  TrieNode rest_;
};

/// The column that a trie of these entries would begin by testing, if any.
std::optional<ColumnId> top_column(std::span<const Entry> entries, std::span<const Column> columns);

/// Builds the subtrees in parallel. The entries must outlive the trie.
TrieNode build_trie(std::span<const Entry> entries, std::span<const Column> columns);

}  // namespace penstock::matcher
