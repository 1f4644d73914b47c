#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace penstock::loadgen {

/// Who runs where. An empty list leaves that to the kernel.
struct Placement {
  std::vector<unsigned> generator;
  std::vector<unsigned> workers;
};

/// The first core for the generator, and the last ones for a private appliance's workers.
inline Placement place(const std::vector<unsigned>& cores, std::size_t workers) {
  if (cores.size() < 2) return {};
  const auto taken = static_cast<std::ptrdiff_t>(std::min(workers, cores.size() - 1));
  return {{cores.front()}, {cores.end() - taken, cores.end()}};
}

}  // namespace penstock::loadgen
