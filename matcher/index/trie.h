#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <memory>
#include <span>

#include "matcher/index/leaf.h"

namespace penstock::matcher {

/// An event visits at most 2 to the power of this many leaves of a trie.
inline constexpr unsigned kMaxTrieDepth = 4;

struct Branch;

/// A branch, a leaf, or nothing.
struct TrieNode {
  std::unique_ptr<Branch> branch;
  Leaf::Owner leaf;
};

/// Tests a column once for all the entries that ask it to equal something.
struct Branch {
  struct Hash {
    std::size_t operator()(Key key) const {
      const absl::uint128 product = absl::uint128{key} * 0x9E37'79B9'7F4A'7C15U;
      return absl::Uint128High64(product) ^ absl::Uint128Low64(product);
    }
  };

  ColumnId column = 0;
  absl::flat_hash_map<Key, TrieNode, Hash> children;
  TrieNode rest;  ///< the entries that ask no such thing; every event goes on to it
};

/// Builds the subtrees in parallel. The entries must outlive the trie.
TrieNode build_trie(std::span<const Entry> entries, std::span<const Column> columns);

}  // namespace penstock::matcher
