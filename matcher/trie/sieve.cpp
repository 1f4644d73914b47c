#include "matcher/trie/sieve.h"

#include <bit>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "matcher/trie/sieve.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace penstock::matcher::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// An event's four codes, the first in the low byte.
using Codes = std::uint32_t;

#if HWY_TARGET == HWY_SCALAR

HWY_INLINE Codes codes_of(const Leaf& leaf, const Key* keys) {
  Codes codes = 0;
  for (std::size_t i = 0; i < kQuad; ++i) {
    codes |= static_cast<Codes>(code_of(keys[i], leaf.bases()[i], leaf.shifts()[i])) << (8 * i);
  }
  return codes;
}

HWY_INLINE std::uint32_t sieve_block(const Block& block, Codes codes) {
  std::uint32_t mask = ~0U;
  for (std::size_t row = 0; row < Block::kRows; ++row) {
    for (std::size_t bound = 0; bound < Block::kBounds; ++bound) {
      const unsigned pick =
          block.picks[row % block.picks.size()] >> Block::pick_shift(row, bound) & 3;
      const auto& [low, width] = block.bounds[bound];
      if (static_cast<std::uint8_t>((codes >> (8 * pick)) - low[row]) > width[row])
        mask &= ~(1U << row);
    }
  }
  return mask;
}

#else

HWY_INLINE Codes codes_of(const Leaf& leaf, const Key* keys) {
  const hn::CappedTag<Key, kQuad> words;
  const hn::RebindToSigned<decltype(words)> signed_words;
  const hn::Rebind<std::uint32_t, decltype(words)> halves;
  const hn::Rebind<std::uint8_t, decltype(words)> bytes;
  std::array<std::uint8_t, kQuad> codes{};
  for (std::size_t i = 0; i < kQuad; i += hn::Lanes(words)) {
    const auto key = hn::Load(words, &keys[i]);
    const auto base = hn::Load(words, &leaf.bases()[i]);
    const auto shift =
        hn::PromoteTo(words, hn::PromoteTo(halves, hn::LoadU(bytes, &leaf.shifts()[i])));
    const auto code = hn::IfThenZeroElse(hn::Lt(key, base), hn::Sub(key, base)) >> shift;
    const auto is_over =
        hn::Gt(hn::BitCast(signed_words, hn::ShiftRight<8>(code)), hn::Zero(signed_words));
    const auto capped = hn::Or(code, hn::BitCast(words, hn::VecFromMask(signed_words, is_over)));
    hn::StoreU(hn::TruncateTo(bytes, capped), bytes, &codes[i]);
  }
  return std::bit_cast<Codes>(codes);
}

/// A bit for each row of a block whose rounded bounds both admit the codes.
HWY_INLINE std::uint32_t sieve_block(const Block& block, Codes codes) {
  alignas(32) static constexpr std::array<std::uint32_t, 8> kPickShifts{0, 0, 0, 0, 4, 4, 4, 4};
  const hn::CappedTag<std::uint8_t, Block::kRows> lanes;
  const hn::Repartition<std::uint32_t, decltype(lanes)> fours;
  const auto table = hn::BitCast(lanes, hn::Set(fours, codes));
  std::uint32_t mask = 0;
  for (std::size_t row = 0; row < Block::kRows; row += hn::Lanes(lanes)) {
    const auto picks = hn::BitCast(fours, hn::LoadDup128(lanes, block.picks.data())) >>
                       hn::Load(fours, &kPickShifts[row / 4]);
    const auto excess = [&](const Block::Bounds& bounds, auto its_picks) HWY_ATTR {
      const auto code =
          hn::TableLookupBytes(table, hn::And(hn::BitCast(lanes, its_picks), hn::Set(lanes, 3)));
      return hn::SaturatedSub(hn::Sub(code, hn::LoadU(lanes, &bounds.low[row])),
                              hn::LoadU(lanes, &bounds.width[row]));
    };
    const auto both =
        hn::Or(excess(block.bounds[0], picks), excess(block.bounds[1], hn::ShiftRight<2>(picks)));
    std::uint64_t bits = 0;
    hn::StoreMaskBits(lanes, hn::Eq(both, hn::Zero(lanes)), reinterpret_cast<std::uint8_t*>(&bits));
    mask |= static_cast<std::uint32_t>(bits) << row;
  }
  return mask;
}

#endif

void sieve_visits(std::span<const Visit> visits, BurstKeys keys, std::span<Sieved> room,
                  absl::FunctionRef<void(std::span<const Sieved>)> take) {
  for (const Visit& visit : visits.first(std::min(visits.size(), kVisitsAhead))) {
    Leaf::prefetch(visit.leaf);
  }
  Sieved* next = room.data();
  for (const Visit& visit : visits) {
    Leaf::prefetch((&visit + kVisitsAhead)->leaf);
    const Leaf& leaf = *visit.leaf;
    const Codes codes = codes_of(leaf, keys.of(visit.event) + leaf.first_lane());
    const std::size_t rows = leaf.rows().size();
    std::uint32_t block = 0;
    do {
      const std::uint32_t mask = sieve_block(leaf.blocks()[block], codes);
      *next = {&visit, block, mask};
      next += mask != 0 ? 1 : 0;  // not a branch, which would often be mispredicted
      if (next == std::to_address(room.end())) [[unlikely]] {
        take(room);
        next = room.data();
      }
    } while (++block * Block::kRows < rows);
  }
  take({room.data(), next});
}

}  // namespace penstock::matcher::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace penstock::matcher {

HWY_EXPORT(sieve_visits);

void sieve(std::span<const Visit> visits, BurstKeys keys, std::span<Sieved> room,
           absl::FunctionRef<void(std::span<const Sieved>)> take) {
  HWY_DYNAMIC_DISPATCH(sieve_visits)(visits, keys, room, take);
}

}  // namespace penstock::matcher
#endif
