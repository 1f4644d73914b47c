#include "matcher/burst_reader.h"

#include <algorithm>

#include "matcher/memory/memory.h"

namespace penstock::matcher {

std::size_t BurstReader::add(std::span<const Bytes> events, const schemas::Binding& binding) {
  const auto [read, unresolved] = reader_.read(
      events.first(std::min(events.size(), kBurst - size_)), binding, events_.data() + size_);
  unresolved_.add(unresolved);
  size_ += read;
  return read;
}

Burst BurstReader::take() { return memory_.remember({events_.data(), std::exchange(size_, 0)}); }

void BurstReader::forget() {
  reader_.forget();
  memory_.forget();
}

}  // namespace penstock::matcher
