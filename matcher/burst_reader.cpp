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

Burst BurstReader::remember(std::span<const schemas::Event> events) {
  return memory_.remember(events);
}

bool BurstReader::looks_back() const { return memory_.is_in_use(); }

bool BurstReader::recalls_orders() const { return memory_.recalls_orders(); }

void BurstReader::forget_keys() { memory_.forget_keys(); }

void BurstReader::forget_all_but_lookups() { memory_.forget(); }

void BurstReader::forget() {
  reader_.forget();
  memory_.forget();
}

}  // namespace penstock::matcher
