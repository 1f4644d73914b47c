#pragma once

#include <concepts>
#include <string>
#include <string_view>

#include "base/result.h"
#include "schemas/ndr/value.h"

/// Numbers as JSON spells them. Integers and decimals never pass through a float.
namespace penstock::ndr {

/// The number times ten to the power of `decimals`, which must be whole. One that is too large for
/// any field comes out as another such number.
Result<Int128> parse_decimal(std::string_view text, unsigned decimals);

/// The nearest float or double. Also reads `NaN`, `Infinity` and `-Infinity`.
template <std::floating_point T>
Result<T> parse_real(std::string_view text);

/// The value is that of a field, so its magnitude has 64 bits.
void append_decimal(std::string& out, Int128 value, unsigned decimals);

/// The shortest text that reads back as the same value. One that is not finite becomes a string.
template <std::floating_point T>
void append_real(std::string& out, T value);

}  // namespace penstock::ndr
