#pragma once

#include <compare>
#include <optional>
#include <string_view>

#include "schemas/field.h"

namespace penstock::matcher {

using schemas::Int128;

/// An exact fraction, so that no decimal or quotient is ever rounded. Not kept in lowest terms.
struct Number {
  Int128 numerator = 0;
  Int128 denominator = 1;  ///< positive

  [[nodiscard]] Int128 truncated() const { return numerator / denominator; }
  [[nodiscard]] Int128 floor() const { return truncated() - (numerator % denominator < 0 ? 1 : 0); }
  [[nodiscard]] bool is_whole() const { return numerator % denominator == 0; }
};

/// `digits` with its decimal point `places` from the right. `places` is at most 38.
Number decimal(Int128 digits, unsigned places);

/// Reads `12`, `0x1F`, `0.25` or `1e6`, of up to 38 digits.
std::optional<Number> parse_number(std::string_view text);

/// The `float` or `double` that is nearest.
template <typename Real>
Real nearest_real(Number number);

std::strong_ordering compare(Number a, Number b);

// Each returns nothing on division by zero, or if the result needs more than 127 bits.
std::optional<Number> add(Number a, Number b);
std::optional<Number> subtract(Number a, Number b);
std::optional<Number> multiply(Number a, Number b);
std::optional<Number> divide(Number a, Number b);
std::optional<Number> remainder(Number a, Number b);

}  // namespace penstock::matcher
