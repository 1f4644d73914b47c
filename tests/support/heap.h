#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#ifdef PENSTOCK_JEMALLOC
#include <jemalloc/jemalloc.h>
#endif

namespace penstock::support {

/// What this thread has ever taken from the heap. Nothing in a build without jemalloc.
inline std::optional<std::uint64_t> bytes_allocated() {
#ifdef PENSTOCK_JEMALLOC
  std::uint64_t bytes = 0;
  std::size_t size = sizeof bytes;
  if (mallctl("thread.allocated", &bytes, &size, nullptr, 0) == 0) return bytes;
#endif
  return std::nullopt;
}

}  // namespace penstock::support
