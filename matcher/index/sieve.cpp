#include "matcher/index/sieve.h"

#include <bit>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "matcher/index/sieve.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace penstock::matcher::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// A bit for each row of a block whose rounded bounds all admit the event.
HWY_INLINE std::uint32_t sieve_block(const Leaf& leaf, const Strip* strips, const BurstKeys& keys,
                                     std::size_t event) {
  const hn::CappedTag<std::uint8_t, Strip::kRows> lanes;
  std::uint32_t mask = 0;
  for (std::size_t lane = 0; lane < Strip::kRows; lane += hn::Lanes(lanes)) {
    auto excess = hn::Zero(lanes);
    for (std::size_t i = 0; i < leaf.column_count(); ++i) {
      const auto code = hn::Set(lanes, leaf.scale(i).code(keys.of_column[leaf.column(i)][event]));
      const auto above_low = hn::Sub(code, hn::Load(lanes, &strips[i].low[lane]));
      excess = hn::Or(excess, hn::SaturatedSub(above_low, hn::Load(lanes, &strips[i].width[lane])));
    }
    std::uint64_t bits = 0;
    hn::StoreMaskBits(lanes, hn::Eq(excess, hn::Zero(lanes)),
                      reinterpret_cast<std::uint8_t*>(&bits));
    mask |= static_cast<std::uint32_t>(bits) << lane;
  }
  return mask;
}

std::size_t sieve_visits(std::span<Visit>& visits, const BurstKeys& keys,
                         std::span<Candidates> found) {
  Candidates* next = found.data();
  for (Visit& visit : visits) {
    const Leaf& leaf = *visit.leaf;
    const Strip* strips = leaf.strips() + visit.next_row / Strip::kRows * leaf.column_count();
    for (std::size_t row = visit.next_row; row < leaf.row_count(); row += Strip::kRows) {
      if (next == std::to_address(found.end())) {
        visit.next_row = static_cast<std::uint32_t>(row);
        visits = {&visit, std::to_address(visits.end())};
        return found.size();
      }
      const std::uint64_t in_use =
          (std::uint64_t{1} << std::min(leaf.row_count() - row, Strip::kRows)) - 1;
      *next = {
          .rows = leaf.rows() + row,
          .mask = sieve_block(leaf, strips, keys, visit.event) & static_cast<std::uint32_t>(in_use),
          .event = visit.event};
      next += next->mask != 0 ? 1 : 0;  // not a branch, which would often be mispredicted
      strips += leaf.column_count();
    }
  }
  visits = {};
  return static_cast<std::size_t>(next - found.data());
}

}  // namespace penstock::matcher::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace penstock::matcher {

HWY_EXPORT(sieve_visits);

std::size_t sieve(std::span<Visit>& visits, const BurstKeys& keys, std::span<Candidates> found) {
  const std::size_t count = HWY_DYNAMIC_DISPATCH(sieve_visits)(visits, keys, found);
  for (const Candidates& each : found.first(count)) {
    __builtin_prefetch(each.rows + std::countr_zero(each.mask));
  }
  return count;
}

}  // namespace penstock::matcher
#endif
