#pragma once

#include <cstdint>
#include <string>
#include <vector>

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
  kField,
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

struct Node {
  Operator op = Operator::kConstant;
  ValueType type = ValueType::kTruth;
  Comparison comparison;
  schemas::Path path;  ///< of `kField`, `kTimeOfDay` and `kHas`
  std::vector<NodeId> operands;

  // Of a constant.
  Number number;
  double real = 0;
  std::string text;
  std::uint32_t word = 0;  ///< counts from 1 in `Filter::words`, if the text is there
};

/// A parsed and typed filter. Its schema must outlive it.
struct Filter {
  const schemas::Schema* schema = nullptr;
  std::vector<Node> nodes;
  NodeId root = 0;
  std::vector<std::string> words;  ///< the texts that are compared with fields which hold words
};

/// Whether a field is text that may not fit eight bytes, or whose trailing spaces count.
inline bool holds_words(const schemas::Field& field) {
  return !field.is_mixed &&
         (field.kind == schemas::Field::Kind::kString ||
          (field.kind == schemas::Field::Kind::kText && field.size > sizeof(std::uint64_t)));
}

}  // namespace penstock::matcher
