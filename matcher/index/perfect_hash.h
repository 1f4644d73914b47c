#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "matcher/index/key.h"

namespace penstock::matcher {

/// Gives each of a fixed set of keys a place of its own, by hashing and displacing.
///
/// A search never probes, so it has no branch to mispredict and those of a burst overlap.
/// Eight places in nine are used, which keeps the table in the cache. Immutable.
class PerfectHash {
 public:
  /// Any other key gets some place too.
  struct Function {
    const std::uint16_t* pilots = nullptr;
    std::uint64_t seed = 0;
    std::uint64_t buckets = 0;
    std::uint64_t places = 0;

    [[nodiscard]] std::uint64_t hash(Key key) const { return (key ^ key >> 32) * seed; }
    [[nodiscard]] std::size_t bucket(std::uint64_t hash) const {
      return (hash >> 32) * buckets >> 32;
    }
    [[nodiscard]] std::size_t place(std::uint64_t hash, std::uint64_t pilot) const {
      return (hash * (2 * pilot + 3) * seed >> 32) * places >> 32;
    }
    std::size_t operator()(Key key) const { return place(hash(key), pilots[bucket(hash(key))]); }
  };

  /// The keys must differ.
  explicit PerfectHash(std::span<const Key> keys);

  [[nodiscard]] std::size_t places() const { return shape_.places; }
  [[nodiscard]] Function function() const {
    return {pilots_.data(), shape_.seed, shape_.buckets, shape_.places};
  }

 private:
  bool choose_pilots(std::span<const Key> keys);

  Function shape_;
  std::vector<std::uint16_t> pilots_;  ///< for each bucket, what moves its keys to free places
};

}  // namespace penstock::matcher
