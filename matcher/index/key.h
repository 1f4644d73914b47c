#pragma once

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

/// Writes each event's key to `keys`. An event that lacks the field gets an unspecified one.
void read_keys(const schemas::Schema& schema, Column column, std::span<const schemas::Event> events,
               Key* keys);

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

/// The key of up to eight characters that have no trailing padding.
Key key_of_text(std::string_view text);

}  // namespace penstock::matcher
