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

/// A field's value as an unsigned number that sorts as the values do. Integers, decimals, times
/// and short text all become keys, so the index has just one kind of comparison.
using Key = std::uint64_t;
inline constexpr Key kMaxKey = std::numeric_limits<Key>::max();

/// Something of an event that has a key.
struct Column {
  schemas::FieldId field = schemas::kNoField;
  bool time_of_day = false;  ///< the field modulo 24 hours

  friend auto operator<=>(Column, Column) = default;
};

/// Added to a signed value, so that the negative ones sort first.
inline constexpr Key kSignedZero = Key{1} << 63;

/// The key of a column that the event has, in the plain and slow way.
Key key_of(const schemas::Schema& schema, Column column, const schemas::Event& event);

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

  /// The keys of `field` whose values compare with `constant` as asked. Nothing if the field has
  /// no keys, or the constant is too large to place among them.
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
