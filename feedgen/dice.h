#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <string_view>
#include <vector>

namespace penstock::feedgen {

/// Random choices that repeat everywhere: the standard fixes the engine, but no distribution.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_{seed} {}

  std::uint64_t below(std::uint64_t bound) { return engine_() % bound; }
  bool one_in(std::uint64_t times) { return below(times) == 0; }
  char one_of(std::string_view letters) { return letters[below(letters.size())]; }

  /// Below `bound`, and mostly far below.
  std::uint64_t skewed(std::uint64_t bound) { return below(1 + below(1 + below(bound))); }

 private:
  std::mt19937_64 engine_;
};

/// Picks rank r, counted from 0, in proportion to 1 / (r + 1).
class Zipf {
 public:
  explicit Zipf(std::size_t ranks) {
    std::uint64_t sum = 0;
    for (std::size_t rank = 1; rank <= ranks; ++rank) sums_.push_back(sum += kScale / rank);
  }

  std::size_t pick(Dice& dice) const {
    return std::ranges::upper_bound(sums_, dice.below(sums_.back())) - sums_.begin();
  }

 private:
  static constexpr std::uint64_t kScale = std::uint64_t{1} << 32;

  std::vector<std::uint64_t> sums_;
};

}  // namespace penstock::feedgen
