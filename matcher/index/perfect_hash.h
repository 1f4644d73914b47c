#pragma once

#include <absl/numeric/int128.h>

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
  using Pilot = std::uint32_t;

  /// Any other key gets some place too.
  struct Function {
    const Pilot* pilots = nullptr;
    std::uint64_t seed = 0;
    std::uint64_t buckets = 0;
    std::uint64_t places = 0;

    /// Scales a hash down to below `bound`, by its top bits.
    static std::size_t reduce(std::uint64_t hash, std::uint64_t bound) {
      return absl::Uint128High64(absl::uint128{hash} * bound);
    }
    [[nodiscard]] std::uint64_t hash(Key key) const { return key * seed; }
    [[nodiscard]] std::size_t bucket(std::uint64_t hash) const { return reduce(hash, buckets); }
    [[nodiscard]] std::size_t place(std::uint64_t hash, Pilot pilot) const {
      return reduce(hash * pilot, places);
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
  std::vector<Pilot> pilots_;  ///< for each bucket, what moves its keys to free places
};

}  // namespace penstock::matcher
