#pragma once

#include <bit>
#include <compare>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "matcher/language/expression.h"
#include "schemas/event.h"

namespace penstock::matcher {

/// A field's value as an unsigned number that sorts as the values do. Numbers, times and text
/// all become keys, so the index has just one kind of comparison.
using Key = std::uint64_t;
inline constexpr Key kMaxKey = std::numeric_limits<Key>::max();

/// Something of an event that has a key.
struct Column {
  schemas::Path path;
  bool time_of_day = false;

  friend auto operator<=>(const Column&, const Column&) = default;
};

/// Added to a signed value, so that the negative ones sort first.
inline constexpr Key kSignedZero = Key{1} << 63;

/// The keys of a field that `holds_words` only tell them apart. This one is for any that no filter
/// names.
inline constexpr Key kOtherWord = 0;

inline Key key_of_integer(const schemas::Field& field, Int128 value) {
  return static_cast<Key>(value) + (field.is_signed() ? kSignedZero : 0);
}

/// Both zeros have one key. Those of NaNs lie beyond the infinities'.
inline Key key_of_real(double value) {
  const auto bits = std::bit_cast<Key>(value == 0 ? 0.0 : value);
  return (bits & kSignedZero) != 0 ? ~bits : bits | kSignedZero;
}

/// The keys from `low` to `high`, both included.
struct Interval {
  Key low = 0;
  Key high = kMaxKey;

  friend auto operator<=>(Interval, Interval) = default;
};

/// A set of keys, as sorted intervals that neither overlap nor touch.
class KeySet {
 public:
  KeySet() = default;
  /// The union of intervals in any order.
  explicit KeySet(std::vector<Interval> intervals);

  /// The keys of `field` whose values compare with `constant` as asked. Nothing if keys cannot
  /// tell: the constant is too large to place among them, or it takes the order of words.
  static std::optional<KeySet> where(const schemas::Field& field, Comparison comparison,
                                     const Node& constant);

  [[nodiscard]] std::span<const Interval> intervals() const { return intervals_; }
  [[nodiscard]] bool empty() const { return intervals_.empty(); }
  [[nodiscard]] bool contains(Key key) const;
  /// How many keys there are, or `kMaxKey` if there are more.
  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] KeySet complement() const;
  [[nodiscard]] KeySet intersection(const KeySet& other) const;

 private:
  std::vector<Interval> intervals_;
};

inline constexpr Key kSpaces = 0x2020'2020'2020'2020;

/// All ones in the trailing spaces and NULs of eight characters, the first being the top byte.
inline Key padding_of(Key text) {
  const Key letters = text & ~kSpaces;
  return letters == 0 ? kMaxKey : (Key{1} << (std::countr_zero(letters) & ~7)) - 1;
}

/// The key of up to eight characters that have no trailing padding.
Key key_of_text(std::string_view text);

}  // namespace penstock::matcher
