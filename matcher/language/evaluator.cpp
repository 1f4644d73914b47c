#include "matcher/language/evaluator.h"

#include <algorithm>
#include <cmath>

namespace penstock::matcher {
namespace {

constexpr Int128 kMaxShift = 126;

Truth truth_of(bool value) { return value ? Truth::kTrue : Truth::kFalse; }

Truth opposite(Truth truth) {
  return truth == Truth::kUnknown ? truth : truth_of(truth == Truth::kFalse);
}

std::optional<Number> shift(Operator op, Int128 value, Int128 places) {
  if (places < 0 || places > kMaxShift) return std::nullopt;
  if (op == Operator::kShiftRight) return Number{value >> places};
  return multiply({value}, {Int128{1} << places});
}

class Evaluator {
 public:
  Evaluator(const Filter& filter, const schemas::Event& event, Sight sight)
      : nodes_{filter.nodes}, schema_{*filter.schema}, event_{event}, sight_{sight} {}

  [[nodiscard]] Truth truth(NodeId id) const {
    const Node& node = nodes_[id];
    switch (node.op) {
      case Operator::kNot: return opposite(truth(node.operands[0]));
      case Operator::kAll: return fold(node, Truth::kFalse);
      case Operator::kAny: return fold(node, Truth::kTrue);
      case Operator::kHas: return sees(node) ? truth_of(event_.has(node.path)) : Truth::kUnknown;
      default: return comparison(node);
    }
  }

 private:
  [[nodiscard, gnu::noinline]] Truth fold(const Node& node, Truth decisive) const {
    Truth result = opposite(decisive);
    for (const NodeId operand : node.operands) {
      const Truth each = truth(operand);
      if (each == decisive) return each;
      if (each == Truth::kUnknown) result = each;
    }
    return result;
  }

  [[nodiscard]] Truth comparison(const Node& node) const {
    const Node& left = nodes_[node.operands[0]];
    const Node& right = nodes_[node.operands[1]];
    if (left.type == ValueType::kText) {
      const auto a = text(left);
      const auto b = text(right);
      return a && b ? truth_of(node.comparison.holds(*a <=> *b)) : Truth::kUnknown;
    }
    if (left.type == ValueType::kFloat || right.type == ValueType::kFloat) {
      return real_comparison(node);
    }
    const auto a = number(left);
    const auto b = number(right);
    return a && b ? truth_of(node.comparison.holds(compare(*a, *b))) : Truth::kUnknown;
  }

  [[nodiscard, gnu::noinline]] Truth real_comparison(const Node& node) const {
    const auto a = comparable(nodes_[node.operands[0]]);
    const auto b = comparable(nodes_[node.operands[1]]);
    if (!a || !b || std::isunordered(*a, *b)) return Truth::kUnknown;
    return truth_of(node.comparison.holds(*a <=> *b));
  }

  [[nodiscard]] std::optional<std::string_view> text(const Node& node) const {
    if (node.op == Operator::kConstant) return node.text;
    if (!sees(node)) return std::nullopt;
    return read_text(schema_.fields[node.path.field], node.path, event_);
  }

  /// A long double holds every double and every integer field, so neither is rounded.
  [[nodiscard]] std::optional<long double> comparable(const Node& node) const {
    if (node.type != ValueType::kInteger) return real(node);
    const std::optional<Number> value = number(node);
    return value ? std::optional{static_cast<long double>(value->numerator)} : std::nullopt;
  }

  [[nodiscard]] std::optional<double> real(const Node& node) const {
    if (node.type != ValueType::kFloat) {
      const std::optional<Number> value = number(node);
      return value ? std::optional{nearest_real<double>(*value)} : std::nullopt;
    }
    if (node.op == Operator::kConstant) return node.real;
    if (node.operands.empty()) return sees(node) ? event_.real(node.path) : std::nullopt;
    const auto a = real(nodes_[node.operands[0]]);
    const auto b = node.operands.size() > 1 ? real(nodes_[node.operands[1]]) : a;
    return a && b ? calculate(node, *a, *b) : std::nullopt;
  }

  [[nodiscard]] std::optional<Number> number(const Node& node) const {
    if (node.op == Operator::kConstant) return node.number;
    if (node.operands.empty()) return field(node);
    const auto a = number(nodes_[node.operands[0]]);
    const auto b = node.operands.size() > 1 ? number(nodes_[node.operands[1]]) : a;
    return a && b ? calculate(node, *a, *b) : std::nullopt;
  }

  [[nodiscard]] std::optional<Number> field(const Node& node) const {
    const std::optional<Int128> value = sees(node) ? event_.integer(node.path) : std::nullopt;
    if (!value) return std::nullopt;
    const schemas::Field& about = schema_.fields[node.path.field];
    if (node.op == Operator::kField) return decimal(*value, about.decimals);
    return Number{schemas::TimeOfDay{about}(*value)};
  }

  [[nodiscard]] bool sees(const Node& node) const {
    return can_see(schema_, sight_, node.path.field);
  }

  const std::vector<Node>& nodes_;
  const schemas::Schema& schema_;
  const schemas::Event& event_;
  Sight sight_;
};

}  // namespace

bool can_see(const schemas::Schema& schema, Sight sight, schemas::FieldId field) {
  return sight == Sight::kAll || schema.fields[field].is_key ||
         (schema.lookup && field == schema.lookup->field);
}

Truth evaluate(const Filter& filter, NodeId node, const schemas::Event& event, Sight sight) {
  return Evaluator{filter, event, sight}.truth(node);
}

bool passes(const Filter& filter, const schemas::Event& event, bool include_status) {
  if (include_status && event.layout->role == schemas::Role::kStatus) {
    return evaluate(filter, filter.root, event, Sight::kIdentity) != Truth::kFalse;
  }
  return evaluate(filter, filter.root, event) == Truth::kTrue;
}

std::optional<Number> calculate(const Node& node, Number a, Number b) {
  // An integer's denominator is always 1. Multiplying by 1 checks that a bit pattern is in range.
  switch (node.op) {
    case Operator::kAbs: return Number{a.numerator < 0 ? -a.numerator : a.numerator, a.denominator};
    case Operator::kAdd: return add(a, b);
    case Operator::kSubtract: return subtract(a, b);
    case Operator::kMultiply: return multiply(a, b);
    case Operator::kRemainder: return remainder(a, b);
    case Operator::kBitAnd: return multiply({a.numerator & b.numerator}, {1});
    case Operator::kBitOr: return multiply({a.numerator | b.numerator}, {1});
    case Operator::kBitXor: return multiply({a.numerator ^ b.numerator}, {1});
    case Operator::kShiftLeft:
    case Operator::kShiftRight: return shift(node.op, a.numerator, b.numerator);
    default: break;
  }
  const std::optional<Number> quotient = divide(a, b);
  return quotient && node.type == ValueType::kInteger ? Number{quotient->truncated()} : quotient;
}

std::optional<double> calculate(const Node& node, double a, double b) {
  double result = 0;
  switch (node.op) {
    case Operator::kAbs: result = std::abs(a); break;
    case Operator::kAdd: result = a + b; break;
    case Operator::kSubtract: result = a - b; break;
    case Operator::kMultiply: result = a * b; break;
    case Operator::kRemainder: result = std::fmod(a, b); break;
    default: result = b == 0 ? NAN : a / b;
  }
  const bool overflows = std::isinf(result) && std::isfinite(a) && std::isfinite(b);
  return overflows || std::isnan(result) ? std::nullopt : std::optional{result};
}

double real_of(const Node& constant) {
  return constant.type == ValueType::kFloat ? constant.real : nearest_real<double>(constant.number);
}

std::optional<std::string_view> read_text(const schemas::Field& field, const schemas::Path& path,
                                          const schemas::Event& event) {
  const std::optional<std::string_view> text = event.text(path);
  if (!text) return text;
  const bool is_string = field.kind == schemas::Field::Kind::kString;
  return is_string ? text->substr(0, text->find('\0')) : schemas::without_padding(*text);
}

}  // namespace penstock::matcher
