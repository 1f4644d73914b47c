#pragma once

#include <algorithm>

#include "schemas/ndr/value.h"

namespace penstock::ndr {

/// Calls `visitor.string(value)` and `visitor.sequence(value)` for each that a value holds, in the
/// order in which their contents lie in an event, until one returns false. A sequence's elements
/// are read only after its call. The value is not flat.
bool visit_pointers(const Format& format, const Value& value, auto& visitor) {
  switch (value.type().kind) {
    case Kind::kString: return visitor.string(value);
    case Kind::kSequence:
      if (!visitor.sequence(value)) return false;
      [[fallthrough]];
    case Kind::kArray:
      if (format.is_flat(value.type().element)) return true;
      for (std::size_t i = 0, length = value.length(); i < length; ++i) {
        if (!visit_pointers(format, value.element(i), visitor)) return false;
      }
      return true;
    default:
      return std::ranges::all_of(value.type().members, [&](const Member& member) {
        return format.is_flat(member.type) || !value.has(member) ||
               visit_pointers(format, value.member(member), visitor);
      });
  }
}

}  // namespace penstock::ndr
