#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "schemas/ndr/draft.h"
#include "schemas/ndr/format.h"

/// What one value of a draft becomes in a field. Errors do not name the field.
namespace penstock::ndr {

/// The bits of a boolean, a number or an enum; those of a negative integer are extended to 64.
/// `bit_count` is 0 unless the field is a bit-field.
Result<std::uint64_t> bits_for(const Draft& draft, const Type& type, unsigned bit_count);

/// The bytes of text or a string, which lie in the draft or in `scratch`.
Result<std::string_view> text_for(const Draft& draft, const Type& type, std::string& scratch);

/// As in `expected a number, not the string "heavy"`.
Failure wrong_kind(std::string_view expected, const Draft& draft);

}  // namespace penstock::ndr
