#include "matcher/index/sieve.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "matcher/index/sieve.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace penstock::matcher::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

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
HWY_INLINE Quad codes_of(const Visit& visit, BurstKeys keys) {
  const hn::CappedTag<Key, kQuad> words;
  const hn::RebindToSigned<decltype(words)> signed_words;
  const hn::Rebind<std::uint32_t, decltype(words)> halves;
  const hn::Rebind<std::uint8_t, decltype(words)> bytes;
  const Leaf& leaf = *visit.leaf;
  Quad codes;
  for (std::size_t i = 0; i < kQuad; i += hn::Lanes(words)) {
    const auto key = hn::Load(words, &keys.of(visit.event)[leaf.first_column() + i]);
    const auto base = hn::Load(words, &leaf.bases()[i]);
    const auto shift =
        hn::PromoteTo(words, hn::PromoteTo(halves, hn::LoadU(bytes, &leaf.shifts()[i])));
    const auto code = hn::IfThenZeroElse(hn::Lt(key, base), hn::Sub(key, base)) >> shift;
    const auto is_over =
        hn::Gt(hn::BitCast(signed_words, hn::ShiftRight<8>(code)), hn::Zero(signed_words));
    hn::Store(hn::Or(code, hn::BitCast(words, hn::VecFromMask(signed_words, is_over))), words,
              &codes[i]);
  }
  // Keeps the codes in memory, from where one instruction spreads each over a vector.
  asm("" : "+m"(codes));
  return codes;
}

void sieve_visits(std::span<const Visit> visits, BurstKeys keys, std::span<Sieved> room,
                  absl::FunctionRef<void(std::span<const Sieved>)> take) {
  for (const Visit& visit : visits.first(std::min(visits.size(), kVisitsAhead))) {
    Leaf::prefetch(visit.leaf);
  }
  Sieved* next = room.data();
  for (const Visit& visit : visits) {
    Leaf::prefetch((&visit + kVisitsAhead)->leaf);
    const Quad codes = codes_of(visit, keys);
    const std::span<const Block> blocks = visit.leaf->blocks();
    std::uint32_t block = 0;
    do {
      const std::uint32_t mask = sieve_block(blocks[block], codes);
      *next = {&visit, block, mask};
      next += mask != 0 ? 1 : 0;  // not a branch, which would often be mispredicted
      if (next == std::to_address(room.end())) [[unlikely]] {
        take(room);
        next = room.data();
      }
    } while (++block != blocks.size());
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
