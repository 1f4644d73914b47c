#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#ifdef PENSTOCK_JEMALLOC
#include <jemalloc/jemalloc.h>
#endif

namespace penstock::support {

/// Nothing in a build without jemalloc.
inline std::optional<std::uint64_t> heap_counter([[maybe_unused]] const char* name) {
#ifdef PENSTOCK_JEMALLOC
  std::uint64_t bytes = 0;
  std::size_t size = sizeof bytes;
  if (mallctl(name, &bytes, &size, nullptr, 0) == 0) return bytes;
#endif
  return std::nullopt;
}

/// What this thread has ever taken from the heap.
inline std::optional<std::uint64_t> bytes_allocated() { return heap_counter("thread.allocated"); }

/// What this thread has taken from the heap, less what it has given back.
inline std::optional<std::int64_t> bytes_in_use() {
  const auto taken = heap_counter("thread.allocated");
  const auto given = heap_counter("thread.deallocated");
  return taken && given ? std::optional{static_cast<std::int64_t>(*taken - *given)} : std::nullopt;
}

/// The most that this thread holds at once during `work`, beyond what it held before.
std::optional<std::uint64_t> peak_bytes_of(const auto& work) {
#ifdef PENSTOCK_JEMALLOC
  mallctl("thread.peak.reset", nullptr, nullptr, nullptr, 0);
#endif
  work();
  return heap_counter("thread.peak.read");
}

}  // namespace penstock::support
