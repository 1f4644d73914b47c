#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "matcher/language/number.h"
#include "schemas/schema.h"

namespace penstock::matcher {

enum class ValueType : std::uint8_t { kTruth, kInteger, kDecimal, kText };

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

  [[nodiscard]] bool holds(std::strong_ordering order) const {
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
  schemas::FieldId field = schemas::kNoField;  ///< of `kField`, `kTimeOfDay` and `kHas`
  std::vector<NodeId> operands;
  Number number;
  std::string text;
};

/// A parsed and typed filter. Its schema must outlive it.
struct Filter {
  const schemas::Schema* schema = nullptr;
  std::vector<Node> nodes;
  NodeId root = 0;
};

/// A time field's value modulo 24 hours.
template <typename Integer>
Integer time_of_day(const schemas::Field& field, Integer value) {
  const auto day = static_cast<Integer>(std::chrono::days{1} / field.tick);
  const Integer rest = value % day;
  return rest < Integer{0} ? rest + day : rest;
}

}  // namespace penstock::matcher
