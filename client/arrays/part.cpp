#include "client/arrays/part.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace penstock::client::arrays {
namespace {

Result<> check_range(const Range& range) {
  const auto [start, end, stride, length] = range;
  if (std::max({start, end, stride, length}) > kMaxIndex)
    return fail("its numbers must be from 0 to {}", kMaxIndex);
  if (end < start) return fail("it ends at {}, before its start at {}", end, start);
  if (length == 0 || length > stride)
    return fail("its length must be from 1 to its stride of {}, not {}", stride, length);
  if (length != stride && (end - start) / stride > kMaxBlocks)
    return fail("it has over {} blocks", kMaxBlocks);
  return {};
}

}  // namespace

std::uint64_t Range::size() const {
  return (end - start) / stride * length + std::min((end - start) % stride, length);
}

Range block(std::uint64_t extent, std::size_t rank, std::size_t count) {
  if (rank >= count) return {};
  const auto start_of = [&](std::size_t each) {
    return extent / count * each + std::min<std::uint64_t>(each, extent % count);
  };
  return {start_of(rank), start_of(rank + 1)};
}

Range cyclic(std::uint64_t extent, std::size_t rank, std::size_t count, std::uint64_t length) {
  if (rank >= count) return {};
  return {std::min(rank * length, extent), extent, count * length, length};
}

Range sized(std::span<const std::uint64_t> sizes, std::size_t rank) {
  if (rank >= sizes.size()) return {};
  const std::span before = sizes.first(rank);
  const std::uint64_t start = std::accumulate(before.begin(), before.end(), std::uint64_t{0});
  return {start, start + sizes[rank]};
}

Result<> check_dimensions(std::size_t count) {
  if (count != 0 && count <= kMaxDimensions) return {};
  return fail("a part has 1 to {} dimensions, not {}", kMaxDimensions, count);
}

Result<> check(const Part& part) {
  TRY(check_dimensions(part.size()));
  std::uint64_t size = 1;
  for (std::size_t i = 0; i < part.size(); ++i) {
    if (const Result<> good = check_range(part[i]); !good)
      return fail("the range of dimension {} is wrong: {}", i, good.error().message);
    if (__builtin_mul_overflow(size, part[i].size(), &size) || size > kMaxElements)
      return fail("a part has at most {} elements", kMaxElements);
  }
  return {};
}

std::uint64_t size_of(std::span<const Range> part) {
  std::uint64_t size = 1;
  for (const Range& each : part) size *= each.size();
  return size;
}

std::string name_of_element(const Part& part, std::uint64_t offset) {
  std::vector<std::uint64_t> indices(part.size());
  for (std::size_t i = part.size(); i-- != 0; offset /= part[i].size())
    indices[i] = part[i].index_at(offset % part[i].size());
  return fmt::format("[{}]", fmt::join(indices, ", "));
}

}  // namespace penstock::client::arrays
