#pragma once

#include <string_view>

#include "base/result.h"
#include "schemas/ndr/format.h"

namespace penstock::ndr {

/// A format, and what errors call its owner, such as "the channel".
struct Party {
  const Format& format;
  std::string_view name;
};

/// Whether every event of `from` can be read as one of `to` with no value changed. Members are
/// paired by name. `from` may have more of them, and may lack those that are optional in `to`.
/// Numbers and text may widen. Decimals and ticks must be equal, and enums must agree on the names
/// and values that they share; an enum also pairs with a plain integer. The error names the field.
///
/// Either side may lack whole branches of a union. If the sender still chooses a branch that it
/// lacks, and the receiver requires a member of it, that event alone is bad.
///
/// If a sender fits a channel and the channel a subscriber, the sender fits the subscriber, unless
/// those two disagree on what the channel does not have: a member, a branch or an enumerator.
Result<> fit(Party from, Party to);

/// The part of that for two enums.
Result<> fit_enumerators(const Type& from, std::string_view from_name, const Type& to,
                         std::string_view to_name);

}  // namespace penstock::ndr
