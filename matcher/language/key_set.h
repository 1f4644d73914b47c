#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "matcher/language/key.h"

namespace penstock::matcher {

/// Something of an event that has a key.
struct Column {
  enum class Aspect : std::uint8_t {
    kValue,
    kTimeOfDay,
    // These have a key for each pattern of their kind that the text matches.
    kPrefixes,
    kTopics,
    kRegexes,
  };

  schemas::Path path;
  Aspect aspect = Aspect::kValue;
  RecallId recall = kNoRecall;

  [[nodiscard]] bool is_of_patterns() const { return aspect >= Aspect::kPrefixes; }
  friend auto operator<=>(const Column&, const Column&) = default;
};

/// The column of a node that reads.
inline Column column_of(const Node& node) {
  const bool is_clock = node.op == Operator::kTimeOfDay;
  return {node.path, is_clock ? Column::Aspect::kTimeOfDay : Column::Aspect::kValue, node.recall};
}

/// Whether a column's keys number the words that filters name, and so only tell them apart.
inline bool numbers_words(const schemas::Schema& schema, const Column& column) {
  return column.aspect == Column::Aspect::kValue && column.recall == kNoRecall &&
         holds_words(schema.fields[column.path.field]);
}

/// The number of any word that no filter names.
inline constexpr Key kOtherWord = 0;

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

  /// The keys of what `value` reads that compare with `constant` as asked. Nothing if keys cannot
  /// tell: the constant is too large to place among them, or it takes the order of words.
  static std::optional<KeySet> where(const Filter& filter, const Node& value, Comparison comparison,
                                     const Node& constant);
  /// The keys of the texts of up to eight characters that start so.
  static KeySet starting_with(std::string_view prefix);

  [[nodiscard]] std::span<const Interval> intervals() const { return intervals_; }
  [[nodiscard]] bool empty() const { return intervals_.empty(); }
  [[nodiscard]] bool contains(Key key) const;
  /// Whether its intervals are so short that a hash can find it by each key.
  [[nodiscard]] bool is_list() const { return size() <= 16 * intervals_.size(); }
  /// How many keys there are, or `kMaxKey` if there are more.
  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] KeySet complement() const;
  [[nodiscard]] KeySet intersection(const KeySet& other) const;

 private:
  std::vector<Interval> intervals_;
};

}  // namespace penstock::matcher
