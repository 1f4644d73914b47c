#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <vector>

namespace penstock::bench {

/// Runs each rival for `calls` calls in every iteration, in turn, so that a noisy machine slows
/// all alike. Each is given the call's number. Gives each one's median nanoseconds for a call.
template <typename... Rivals>
std::array<double, sizeof...(Rivals)> race(benchmark::State& state, std::size_t calls,
                                           Rivals... rivals) {
  const auto lap = [calls](auto& rival) {
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t call = 0; call < calls; ++call) {
      benchmark::DoNotOptimize(rival(call));
      benchmark::ClobberMemory();
    }
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    return time.count() / static_cast<double>(calls);
  };
  std::vector<std::array<double, sizeof...(Rivals)>> laps;
  for ([[maybe_unused]] const auto turn : state) laps.push_back({lap(rivals)...});

  std::array<double, sizeof...(Rivals)> medians{};
  for (std::size_t rival = 0; rival < medians.size(); ++rival) {
    std::ranges::sort(laps, {}, [rival](const auto& times) { return times[rival]; });
    medians[rival] = laps[laps.size() / 2][rival];
  }
  return medians;
}

inline constexpr int kLaps = 201;

}  // namespace penstock::bench
