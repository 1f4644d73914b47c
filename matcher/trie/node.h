#pragma once

#include <cstdint>

namespace penstock::matcher {

class Leaf;
struct Branch;

/// A branch, a leaf or nothing, in one word that says which without touching either. Nodes pass
/// from one version of a trie to the next, so the trie owns them, and their parents do not.
class TrieNode {
 public:
  TrieNode() = default;
  explicit TrieNode(Leaf* leaf) : word_{reinterpret_cast<std::uintptr_t>(leaf) | kIsLeaf} {}
  explicit TrieNode(Branch* branch) : word_{reinterpret_cast<std::uintptr_t>(branch)} {}

  [[nodiscard]] bool is_empty() const { return word_ == 0; }
  [[nodiscard]] bool is_leaf() const { return (word_ & kIsLeaf) != 0; }
  [[nodiscard]] Leaf& leaf() const { return *reinterpret_cast<Leaf*>(word_ - kIsLeaf); }
  [[nodiscard]] Branch& branch() const { return *reinterpret_cast<Branch*>(word_); }

  friend bool operator==(TrieNode, TrieNode) = default;

 private:
  static constexpr std::uintptr_t kIsLeaf = 1;

  std::uintptr_t word_ = 0;
};

}  // namespace penstock::matcher
