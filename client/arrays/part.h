#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"

namespace penstock::client::arrays {

inline constexpr std::size_t kMaxDimensions = 32;
inline constexpr std::uint64_t kMaxIndex = std::uint64_t{1} << 48;
inline constexpr std::uint64_t kMaxElements = std::uint64_t{1} << 34;
inline constexpr std::uint64_t kMaxBlocks = std::uint64_t{1} << 24;  ///< of one range

/// Of the indices from `start` to before `end`, the first `length` in every `stride`.
struct Range {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t stride = 1;
  std::uint64_t length = 1;

  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] std::uint64_t index_at(std::uint64_t offset) const {
    return start + offset / length * stride + offset % length;
  }
};

/// The elements whose every index is in its dimension's range. They lie side by side in memory, and
/// the last index changes fastest.
using Part = std::vector<Range>;

// The share of one process among several. It is empty for a rank that they do not have.
Range block(std::uint64_t extent, std::size_t rank, std::size_t count);
Range cyclic(std::uint64_t extent, std::size_t rank, std::size_t count, std::uint64_t length);
Range sized(std::span<const std::uint64_t> sizes, std::size_t rank);

Result<> check_dimensions(std::size_t count);
Result<> check(const Part& part);
std::uint64_t size_of(std::span<const Range> part);
/// The indices of the element at that offset, as in `[3, 0]`.
std::string name_of_element(const Part& part, std::uint64_t offset);

}  // namespace penstock::client::arrays
