#pragma once

#include <emmintrin.h>

#include "base/bytes.h"

namespace penstock {

/// Straight to memory, for bytes that this core will not read again. `to` starts a cache line.
inline void copy_line_past_cache(const std::byte* from, std::byte* to) {
#pragma GCC unroll 4
  for (std::size_t at = 0; at < kCacheLine; at += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
  }
}

/// No memory order covers those copies, so this comes before another thread is told of them.
inline void await_copies_past_cache() { _mm_sfence(); }

}  // namespace penstock
