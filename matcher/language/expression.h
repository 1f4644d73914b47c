#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "matcher/language/number.h"
#include "schemas/schema.h"

namespace penstock::matcher {

enum class ValueType : std::uint8_t {
  kTruth,
  kInteger,  ///< booleans and enums too
  kDecimal,
  kFloat,
  kText,
  // Only `has` takes these.
  kStruct,
  kList,
  kMixed,
};

/// `in` and `between` have none of their own: they are written out as comparisons.
enum class Operator : std::uint8_t {
  // Values.
  kConstant,
  kField,  ///< of the event itself, or else a `Recall`
  kTimeOfDay,
  kAbs,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kRemainder,
  kBitAnd,
  kBitOr,
  kBitXor,
  kShiftLeft,
  kShiftRight,
  // Truths.
  kCompare,
  kHas,
  kLike,
  kUnder,
  kMatches,
  kNot,
  kAll,  ///< true if it has no operands
  kAny,  ///< false if it has no operands
};

/// The outcomes of a comparison that make it true.
struct Comparison {
  bool less = false;
  bool equal = false;
  bool greater = false;

  [[nodiscard]] bool holds(std::partial_ordering order) const {
    if (std::is_eq(order)) return equal;
    return std::is_lt(order) ? less : greater;
  }
  [[nodiscard]] Comparison negated() const { return {!less, !equal, !greater}; }
  [[nodiscard]] Comparison mirrored() const { return {greater, equal, less}; }
};

/// A position in `Filter::nodes`.
using NodeId = std::uint32_t;

/// A value that a channel must remember, because the event does not carry it.
struct Recall {
  enum class Kind : std::uint8_t { kHistory, kOrder, kCount };

  Kind kind = Kind::kHistory;
  schemas::Path path;  ///< a count has none
  unsigned steps = 0;  ///< how far back in the history

  // Of a count.
  NodeId condition = 0;
  Duration window{0};

  friend bool operator==(const Recall&, const Recall&) = default;
};

/// A position in `Filter::recalls`, or among all those of a channel.
using RecallId = std::uint16_t;
inline constexpr RecallId kNoRecall = 0xFFFF;

inline constexpr unsigned kMaxHistorySteps = 255;
inline constexpr std::size_t kMaxRecalls = 1024;  ///< of a filter, and of a channel

struct Node {
  Operator op = Operator::kConstant;
  ValueType type = ValueType::kTruth;
  Comparison comparison;
  std::vector<NodeId> operands;
  TextRange range;

  // Of a node that reads.
  schemas::Path path;
  RecallId recall = kNoRecall;
  bool is_spread = false;  ///< stands for several steps of history, until they are written out

  // Of a constant.
  Number number;
  double real = 0;
  std::string text;  ///< or a pattern
  /// Counts from 1 in `Filter::words` if the text is there, or in `Filter::regexes`.
  std::uint32_t word = 0;

  [[nodiscard]] bool reads() const {
    return op == Operator::kField || op == Operator::kTimeOfDay || op == Operator::kHas;
  }
};

/// What a path leads to. A count has none, and reads as an unsigned field.
inline const schemas::Field& field_at(const schemas::Schema& schema, const schemas::Path& path) {
  static const schemas::Field kCount{.name = "count", .kind = ndr::Kind::kUnsigned, .size = 8};
  return path.field == schemas::kNoField ? kCount : schema.fields[path.field];
}

/// A parsed and typed filter. Its schema must outlive it.
struct Filter {
  const schemas::Schema* schema = nullptr;
  std::vector<Node> nodes;
  NodeId root = 0;
  std::vector<std::string> words;  ///< the texts that are compared with fields which hold words
  std::vector<std::string> regexes;
  std::vector<Recall> recalls;

  [[nodiscard]] const schemas::Field& field_of(const Node& node) const {
    return field_at(*schema, node.path);
  }
};

/// Whether a field is text that may not fit eight bytes, or whose trailing spaces count.
inline bool holds_words(const schemas::Field& field) {
  return !field.is_mixed &&
         (field.kind == schemas::Field::Kind::kString ||
          (field.kind == schemas::Field::Kind::kText && field.size > sizeof(std::uint64_t)));
}

}  // namespace penstock::matcher
