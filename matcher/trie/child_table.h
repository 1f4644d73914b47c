#pragma once

#include <absl/numeric/int128.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/patch.h"
#include "matcher/language/key.h"
#include "matcher/trie/node.h"

namespace penstock::matcher {

/// A branch's children by key, in a perfect hash table that can take new keys.
///
/// A key hashes to a bucket, whose pilot moves its few keys to places of their own in a window
/// nearby. So a search never probes, and those of a burst overlap; and a new key disturbs only its
/// bucket, which gets another pilot.
class ChildTable {
 public:
  using Pilot = std::uint32_t;

  struct Child {
    Key key = 0;
    TrieNode node;  ///< empty where the place is free
  };

  /// Small enough to keep in registers.
  struct View {
    static constexpr std::size_t kPlacesOfBucket = 2;

    const Pilot* pilots = nullptr;
    const Child* places = nullptr;
    std::uint64_t seed = 0;
    std::uint64_t buckets = 0;
    unsigned window_shift = 0;

    [[nodiscard]] std::uint64_t hash(Key key) const { return (key ^ seed) * seed; }
    [[nodiscard]] std::size_t bucket(Key key) const {
      return absl::Uint128High64(absl::uint128{hash(key)} * buckets);
    }
    [[nodiscard]] std::size_t place(Key key, Pilot pilot) const {
      return bucket(key) * kPlacesOfBucket + (hash(key) * pilot >> window_shift);
    }
    /// The one child that can have the key.
    [[nodiscard]] const Child* candidate(Key key) const {
      return places + place(key, pilots[bucket(key)]);
    }
  };

  /// The keys must differ.
  explicit ChildTable(std::span<const Child> children);
  ChildTable(const ChildTable&) = delete;
  ChildTable& operator=(const ChildTable&) = delete;

  [[nodiscard]] const View& view() const { return view_; }
  [[nodiscard]] std::span<const Child> places() const { return places_; }
  [[nodiscard]] TrieNode find(Key key) const {
    const Child* child = view_.candidate(key);
    return child->key == key ? child->node : TrieNode{};
  }

  /// Has the patch give these keys these nodes. An empty one removes its key. Returns false, having
  /// done nothing, if that takes a new table.
  bool revise(std::span<const Child> changes, Patch& patch);

 private:
  class Draft;

  bool place_all(std::span<const Child> children);

  View view_;
  std::vector<Pilot> pilots_;
  std::vector<Child> places_;
  std::size_t size_;
};

}  // namespace penstock::matcher
