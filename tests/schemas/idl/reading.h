#pragma once

#include <string>
#include <string_view>

#include "schemas/idl/idl.h"

namespace penstock::idl {

/// The struct `T` of a text that is called `t.idl`.
Result<Declaration> declare_t(std::string_view text);

/// The first line of the error that `declare_t` gives, or "no error".
std::string refusal_of(std::string_view text);

/// A struct's members and size in one line, as in `a@0:i4 b@4:u1.0+3 =8`.
std::string sketch(const ndr::Format& format);
std::string sketch(std::string_view text);

}  // namespace penstock::idl
