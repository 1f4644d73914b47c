#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/patch.h"
#include "matcher/rules/packed_term.h"
#include "matcher/trie/node.h"

namespace penstock::matcher {

struct Delta {
  std::vector<Entry> added;
  std::vector<Entry> removed;

  [[nodiscard]] std::size_t size() const { return added.size() + removed.size(); }
};

/// Whether what was laid out for one number of entries no longer suits another. Building again only
/// then costs each change a constant share.
inline bool has_outgrown(std::size_t when_built, std::size_t now) {
  return now > 2 * when_built || now < when_built / 4;
}

/// Leads an event to the leaves whose entries it could pass. Large builds run in parallel, on TBB.
/// The entries must last until they have been removed, and that patch applied.
class Trie {
 public:
  Trie() = default;
  Trie(const Trie&) = delete;
  Trie& operator=(const Trie&) = delete;
  ~Trie();

  /// For the worker.
  [[nodiscard]] TrieNode root() const { return live_; }

  // For the thread that prepares patches.
  void rebuild(std::span<const Entry> entries, const Columns& columns, Patch& patch);
  /// Builds what the change touches, and any subtree that it has outgrown. Columns that are in use
  /// must keep their lanes.
  void revise(const Delta& delta, const Columns& columns, Patch& patch);

 private:
  TrieNode latest_;
  TrieNode live_;
};

}  // namespace penstock::matcher
