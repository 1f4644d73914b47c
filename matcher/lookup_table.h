#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/zeroed_array.h"
#include "schemas/event.h"

namespace penstock::matcher {

/// Remembers a schema's looked-up field for each key, as ITCH's `stock` for each `locate`.
/// Used by one thread. Never allocates.
class LookupTable {
 public:
  explicit LookupTable(const schemas::Schema& schema);

  /// Learns the field from the events that carry it, and gives it to those that don't. Returns how
  /// many have a key whose value is not known yet.
  std::size_t resolve(std::span<schemas::Event> events);

  void clear();

 private:
  const schemas::Schema& schema_;
  ZeroedArray<std::uint64_t> values_;
  ZeroedArray<bool> is_known_;
};

}  // namespace penstock::matcher
