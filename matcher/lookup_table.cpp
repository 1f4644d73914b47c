#include "matcher/lookup_table.h"

#include <algorithm>

namespace penstock::matcher {
namespace {

constexpr std::size_t kKeys = std::size_t{1} << 16;

}  // namespace

LookupTable::LookupTable(const schemas::Schema& schema)
    : schema_{schema}, values_{kKeys}, is_known_{kKeys} {}

std::size_t LookupTable::resolve(std::span<schemas::Event> events) {
  if (!schema_.lookup) return 0;
  const auto [field, by] = *schema_.lookup;
  std::uint64_t* const values = values_.begin();
  bool* const is_known = is_known_.begin();
  std::size_t unresolved = 0;
  for (schemas::Event& event : events) {
    // The key is only an index, so its byte order does not matter; big-endian keeps ITCH's dense.
    const std::size_t key = event.bits(by, std::endian::big);
    const schemas::Slot& slot = event.layout->slots[field];
    std::uint64_t value = 0;
    if (slot.size != 0) {
      value = values[key] = event.word(slot);
      is_known[key] = key != 0;
    } else if (is_known[key]) {
      value = values[key];
    } else {
      event.resolved = schemas::kNoField;
      unresolved += key != 0 ? 1 : 0;
      continue;
    }
    event.resolved = field;
    store_big(event.resolved_text.data(), value);
  }
  return unresolved;
}

void LookupTable::clear() { std::ranges::fill(is_known_, false); }

}  // namespace penstock::matcher
