#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "schemas/idl/idl.h"

namespace penstock::idl {

enum class Language : std::uint8_t { kC, kCpp };

struct Header {
  std::string text;
  std::vector<std::string> notes;  ///< the types left out, since no event can hold them
};

/// A document's types and constants in C11 or C++20, with the tables that describe them to
/// libpenstock. Structs take their compiler's natural layout and byte order.
Result<Header> generate_header(const Document& document, Language language);

}  // namespace penstock::idl
