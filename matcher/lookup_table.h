#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "base/zeroed_array.h"
#include "schemas/event.h"

namespace penstock::matcher {

/// Remembers a schema's looked-up field for each key, as ITCH's `stock` for each `locate`.
/// Used by one thread. Never allocates.
class LookupTable {
 public:
  explicit LookupTable(const schemas::Schema& schema)
      : lookup_{schema.lookup.value_or(schemas::Lookup{})},
        byte_order_{schema.byte_order},
        values_{kKeys},
        is_known_{kKeys} {}

  /// Learns the field from an event that carries it, and gives it to one that doesn't. Returns
  /// false if the event has a key whose value is not known yet.
  bool resolve(schemas::Event& event) {
    if (lookup_.field == schemas::kNoField) return true;
    const std::size_t key = event.layout->has(lookup_.by) ? event.bits(lookup_.by, byte_order_) : 0;
    std::uint64_t value = 0;
    if (const schemas::Slot slot = event.layout->slots[lookup_.field]; slot.size != 0) {
      value = event.word(slot) >> slot.spare_bits << slot.spare_bits;
      values_[key] = value;
      is_known_[key] = key != 0;
    } else if (is_known_[key]) {
      value = values_[key];
    } else {
      return key == 0;
    }
    event.resolved = lookup_.field;
    store_big(event.resolved_text.data(), value);
    return true;
  }

  void clear() { std::ranges::fill(is_known_, false); }

 private:
  static constexpr std::size_t kKeys = std::size_t{1} << 16;

  schemas::Lookup lookup_;
  std::endian byte_order_;
  ZeroedArray<std::uint64_t> values_;
  ZeroedArray<bool> is_known_;
};

}  // namespace penstock::matcher
