#include "matcher/index/perfect_hash.h"

#include <algorithm>
#include <numeric>
#include <random>

namespace penstock::matcher {
namespace {

constexpr std::size_t kKeysInBucket = 3;
/// For one bucket, before another seed is tried.
constexpr unsigned kMaxAttempts = 20'000;

/// Takes a free place for each of a bucket's hashes, or else takes none.
bool take_places(std::span<const std::uint64_t> hashes, const PerfectHash::Function& function,
                 PerfectHash::Pilot pilot, std::vector<bool>& is_taken) {
  for (std::size_t taken = 0; taken < hashes.size(); ++taken) {
    const std::size_t place = function.place(hashes[taken], pilot);
    if (is_taken[place]) {
      for (const std::uint64_t hash : hashes.first(taken)) {
        is_taken[function.place(hash, pilot)] = false;
      }
      return false;
    }
    is_taken[place] = true;
  }
  return true;
}

}  // namespace

PerfectHash::PerfectHash(std::span<const Key> keys)
    : shape_{.buckets = keys.size() / kKeysInBucket + 1,
             .places = keys.size() + keys.size() / 8 + 1} {
  std::mt19937_64 seeds;  // the same ones each time, so that builds repeat
  do {
    shape_.seed = seeds() | 1;
    shape_.places += pilots_.empty() ? 0 : shape_.places / 16 + 1;  // so that it must end
  } while (!choose_pilots(keys));
}

bool PerfectHash::choose_pilots(std::span<const Key> keys) {
  std::vector<std::vector<std::uint64_t>> buckets(shape_.buckets);
  for (const Key key : keys) buckets[shape_.bucket(shape_.hash(key))].push_back(shape_.hash(key));

  // The largest go first, while there is most room.
  std::vector<std::size_t> order(buckets.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) { return buckets[i].size(); });

  std::mt19937_64 random{shape_.seed};
  pilots_.assign(buckets.size(), 0);
  std::vector<bool> is_taken(shape_.places);
  for (const std::size_t bucket : order) {
    unsigned attempts = 0;
    do {
      if (++attempts > kMaxAttempts) return false;
      pilots_[bucket] = static_cast<Pilot>(random()) | 1;
    } while (!take_places(buckets[bucket], shape_, pilots_[bucket], is_taken));
  }
  return true;
}

}  // namespace penstock::matcher
