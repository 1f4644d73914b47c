#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "client/arrays/part.h"

namespace penstock::client::arrays {

/// The elements that two parts have in common, and where they lie in the first. Both owners find
/// them in one order, so elements travel with no indices.
class Overlap {
 public:
  /// Neighbours in memory.
  struct Run {
    std::uint64_t offset = 0;
    std::uint64_t count = 0;
  };

  /// Goes through them once. The overlap must outlive it.
  class Cursor {
   public:
    explicit Cursor(const Overlap& overlap);

    [[nodiscard]] std::uint64_t left() const { return left_; }
    /// Some must be left.
    Run take(std::uint64_t most);

   private:
    struct Place {
      std::size_t run = 0;
      std::uint64_t within = 0;
    };

    void find_row();

    const Overlap* overlap_;
    std::vector<Place> places_;
    std::uint64_t row_ = 0;
    std::uint64_t left_;
  };

  /// Empty if they differ in their dimensions.
  Overlap(const Part& own, const Part& other);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// The offset of an element that both have. They must be of the same first part.
  [[nodiscard]] std::optional<std::uint64_t> first_shared_with(const Overlap& other) const;

 private:
  struct Axis {
    std::vector<Run> runs;
    std::uint64_t pitch = 0;  ///< the elements from one index to the next
  };

  std::vector<Axis> axes_;
  std::size_t walked_ = 0;  ///< the later axes are taken whole, and so only lengthen each run
  std::uint64_t size_ = 0;
};

/// The elements of a part that none of its overlaps has: how many, and the offset of the first.
Overlap::Run left_out(std::uint64_t part_size, std::span<const Overlap* const> overlaps);

}  // namespace penstock::client::arrays
