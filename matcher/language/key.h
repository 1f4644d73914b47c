#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "matcher/language/expression.h"
#include "schemas/event.h"

namespace penstock::matcher {

/// A field's value as an unsigned number that sorts as the values do. Numbers, times and text
/// all become keys, so the index has just one kind of comparison, and history one kind of value.
using Key = std::uint64_t;
inline constexpr Key kMaxKey = std::numeric_limits<Key>::max();

/// Added to a signed value, so that the negative ones sort first.
inline constexpr Key kSignedZero = Key{1} << 63;

inline Key key_of_integer(const schemas::Field& field, Int128 value) {
  return static_cast<Key>(value) + (field.is_signed() ? kSignedZero : 0);
}

inline Int128 integer_of_key(const schemas::Field& field, Key key) {
  return Int128{key} - (field.is_signed() ? kSignedZero : 0);
}

/// Both zeros have one key. Those of NaNs lie beyond the infinities'.
inline Key key_of_real(double value) {
  const auto bits = std::bit_cast<Key>(value == 0 ? 0.0 : value);
  return (bits & kSignedZero) != 0 ? ~bits : bits | kSignedZero;
}

inline double real_of_key(Key key) {
  return std::bit_cast<double>((key & kSignedZero) != 0 ? key - kSignedZero : ~key);
}

inline constexpr Key kSpaces = 0x2020'2020'2020'2020;

/// All ones in the trailing spaces and NULs of eight characters, the first being the top byte.
inline Key padding_of(Key text) {
  const Key letters = text & ~kSpaces;
  return letters == 0 ? kMaxKey : (Key{1} << (std::countr_zero(letters) & ~7)) - 1;
}

/// The key of up to eight characters that have no trailing padding.
Key key_of_text(std::string_view text);

using Letters = std::array<std::byte, sizeof(Key)>;
std::string_view text_of_key(Key key, Letters& room);

/// A hash that stands for text which may be too long to be its own key.
Key fingerprint_of(std::string_view text);

/// A text field as the schema has it: a string ends at a NUL, and other text before its padding.
std::optional<std::string_view> read_text(const schemas::Field& field, const schemas::Path& path,
                                          const schemas::Event& event);

/// Nothing if the event lacks the field. A field that `holds_words` gives its fingerprint, and one
/// that only `has` takes gives 0.
std::optional<Key> read_key(const schemas::Field& field, const schemas::Path& path,
                            const schemas::Event& event);

}  // namespace penstock::matcher
