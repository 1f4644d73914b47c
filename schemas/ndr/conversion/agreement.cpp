#include "schemas/ndr/conversion/agreement.h"

#include <algorithm>

#include "schemas/ndr/description/traits.h"

namespace penstock::ndr {

bool Agreement::holds(const Type& from, const Type& to) {
  if (is_pointer(from) || is_pointer(to)) return false;
  switch (to.kind) {
    case Kind::kText: return from.size == to.size;
    case Kind::kArray: return holds_for_elements(from, to);
    case Kind::kStruct: return holds_for_structs({from, to});
    default:
      return from.size == to.size && (to.size == 1 || from_.byte_order() == to_.byte_order());
  }
}

bool Agreement::holds_for_elements(const Type& from, const Type& to) {
  const Type& source = from_.type(from.element);
  const Type& target = to_.type(to.element);
  return source.size == target.size && holds(source, target);
}

bool Agreement::holds_for_structs(StructPair pair) {
  const auto [entry, is_new] = known_.try_emplace({&pair.from, &pair.to}, false);
  if (is_new && pair.to.size <= pair.from.size) {
    entry->second = std::ranges::all_of(
        pair.to.members, [&](const Member& target) { return holds_for_member(pair, target); });
  }
  return entry->second;
}

bool Agreement::holds_for_member(StructPair pair, const Member& target) {
  // `fit` says nothing of a length's type, and a pointer is beside it in any case.
  if (is_length(to_, pair.to, target)) return false;
  const std::vector<const Member*> sources = pair.sources_of(target);
  if (sources.size() != 1) return false;
  const Member& source = *sources.front();
  return source.offset == target.offset && source.bit_offset == target.bit_offset &&
         source.bit_count == target.bit_count && source.presence == target.presence &&
         pair.are_chosen_together(source, target) &&
         holds(from_.type(source.type), to_.type(target.type));
}

}  // namespace penstock::ndr
