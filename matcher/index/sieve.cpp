#include "matcher/index/sieve.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "matcher/index/sieve.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace penstock::matcher::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::ptrdiff_t kLeavesAhead = 24;

/// A bit for each row of a block whose rounded bounds all admit the codes.
HWY_INLINE std::uint32_t sieve_block(const Block& block, const Quad& codes) {
  const hn::CappedTag<std::uint8_t, Block::kRows> lanes;
  std::uint32_t mask = 0;
  for (std::size_t row = 0; row < Block::kRows; row += hn::Lanes(lanes)) {
    auto excess = hn::Zero(lanes);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kQuad; ++i) {
      const auto& [low, width] = block.columns[i];
      const auto above_low =
          hn::Sub(hn::Set(lanes, reinterpret_cast<const std::uint8_t&>(codes[i])),
                  hn::Load(lanes, &low[row]));
      excess = hn::Or(excess, hn::SaturatedSub(above_low, hn::Load(lanes, &width[row])));
    }
    std::uint64_t bits = 0;
    hn::StoreMaskBits(lanes, hn::Eq(excess, hn::Zero(lanes)),
                      reinterpret_cast<std::uint8_t*>(&bits));
    mask |= static_cast<std::uint32_t>(bits) << row;
  }
  return mask;
}

/// The low byte of each word is a code.
HWY_INLINE Quad codes_of(const Visit& visit, const BurstKeys& keys) {
  const hn::CappedTag<Key, kQuad> words;
  const hn::RebindToSigned<decltype(words)> signed_words;
  const hn::Rebind<std::uint32_t, decltype(words)> halves;
  const hn::Rebind<std::uint8_t, decltype(words)> bytes;
  const Leaf& leaf = *visit.leaf;
  Quad codes;
  for (std::size_t i = 0; i < kQuad; i += hn::Lanes(words)) {
    const auto key = hn::Load(words, &keys.quads[leaf.quad()][visit.event][i]);
    const auto base = hn::Load(words, &leaf.bases()[i]);
    const auto shift =
        hn::PromoteTo(words, hn::PromoteTo(halves, hn::LoadU(bytes, &leaf.shifts()[i])));
    const auto code = hn::IfThenZeroElse(hn::Lt(key, base), hn::Sub(key, base)) >> shift;
    const auto is_over =
        hn::Gt(hn::BitCast(signed_words, hn::ShiftRight<8>(code)), hn::Zero(signed_words));
    hn::Store(hn::Or(code, hn::BitCast(words, hn::VecFromMask(signed_words, is_over))), words,
              &codes[i]);
  }
  return codes;
}

std::size_t sieve_visits(std::span<Visit>& visits, const BurstKeys& keys, std::span<Sieved> found) {
  Sieved* next = found.data();
  // Loads are started between the sieving, which hides them; all at once they would queue.
  const Visit* ahead = visits.data();
  for (Visit& visit : visits) {
    for (; ahead - &visit < kLeavesAhead && ahead != std::to_address(visits.end()); ++ahead) {
      ahead->leaf->prefetch();
    }
    const Quad codes = codes_of(visit, keys);
    const std::uint32_t event = visit.event;
    const Block* block = visit.leaf->blocks() + visit.next_block;
    const Row* end = std::to_address(visit.leaf->rows().end());
    for (const Row* rows = &visit.leaf->rows()[visit.next_block * Block::kRows];;
         rows += Block::kRows, ++block) {
      if (next == std::to_address(found.end())) [[unlikely]] {
        visit.next_block = static_cast<std::uint32_t>(block - visit.leaf->blocks());
        visits = {&visit, std::to_address(visits.end())};
        return found.size();
      }
      const auto left = static_cast<std::size_t>(end - rows);
      const std::uint32_t mask =
          sieve_block(*block, codes) & ~0U >> (Block::kRows - std::min(left, Block::kRows));
      *next = {rows, mask, event};
      next += mask != 0 ? 1 : 0;  // not a branch, which would often be mispredicted
      if (left <= Block::kRows) break;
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

std::size_t sieve(std::span<Visit>& visits, const BurstKeys& keys, std::span<Sieved> found) {
  return HWY_DYNAMIC_DISPATCH(sieve_visits)(visits, keys, found);
}

}  // namespace penstock::matcher
#endif
