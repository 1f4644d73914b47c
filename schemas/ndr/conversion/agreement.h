#pragma once

#include <map>
#include <utility>

#include "schemas/ndr/description/pairing.h"
#include "schemas/ndr/format.h"

namespace penstock::ndr {

/// Finds where a sender's bytes can serve a receiver as they are. The formats must fit.
class Agreement {
 public:
  Agreement(const Format& from, const Format& to) : from_{from}, to_{to} {}

  /// Whether a `from` begins with a `to`. Never so if `to` has a pointer.
  bool holds(const Type& from, const Type& to);
  /// The same for any number of them in a row, given two arrays or two sequences.
  bool holds_for_elements(const Type& from, const Type& to);

 private:
  bool holds_for_structs(StructPair pair);
  bool holds_for_member(StructPair pair, const Member& target);

  const Format& from_;
  const Format& to_;
  std::map<std::pair<const Type*, const Type*>, bool> known_;
};

}  // namespace penstock::ndr
