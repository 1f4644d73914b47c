#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace penstock {

/// A number that one thread writes and any thread reads.
class Counter {
 public:
  // Relaxed, and no locked instruction: there is one writer, and readers order nothing by it.
  void add(std::uint64_t amount = 1) { set(value() + amount); }
  void set(std::uint64_t value) { value_.store(value, std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t value() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> value_{0};
};

/// A counter's value at one moment, under the name that `penctl stats` shows.
struct Reading {
  std::string name;
  std::uint64_t value = 0;
};

using Readings = std::vector<Reading>;

/// 0 for one that is not there.
inline std::uint64_t value_of(const Readings& readings, std::string_view name) {
  for (const Reading& each : readings) {
    if (each.name == name) return each.value;
  }
  return 0;
}

}  // namespace penstock
