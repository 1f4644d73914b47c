#include "matcher/language/evaluator.h"

#include <algorithm>
#include <cmath>

#include "matcher/language/patterns.h"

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
  Evaluator(const Filter& filter, const schemas::Event& event, const Surroundings& surroundings,
            Sight sight)
      : nodes_{filter.nodes},
        schema_{*filter.schema},
        event_{event},
        surroundings_{surroundings},
        sight_{sight} {}

  [[nodiscard]] Truth truth(NodeId id) const {
    const Node& node = nodes_[id];
    switch (node.op) {
      case Operator::kNot: return opposite(truth(node.operands[0]));
      case Operator::kAll: return fold(node, Truth::kFalse);
      case Operator::kAny: return fold(node, Truth::kTrue);
      case Operator::kHas: return sees(node) ? truth_of(has(node)) : Truth::kUnknown;
      case Operator::kCompare: return comparison(node);
      default: return pattern(node);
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

  [[nodiscard]] bool has(const Node& node) const {
    return node.recall == kNoRecall ? event_.has(node.path) : key(node).has_value();
  }

  [[nodiscard, gnu::noinline]] Truth pattern(const Node& node) const {
    const std::optional<std::string_view> value = text(nodes_[node.operands[0]]);
    if (!value) return Truth::kUnknown;
    if (node.op == Operator::kLike) return truth_of(is_like(*value, node.text));
    if (node.op == Operator::kUnder) return truth_of(is_under(*value, node.text));
    return truth_of(surroundings_.matches(node.word - 1, *value));
  }

  [[nodiscard]] Truth comparison(const Node& node) const {
    const Node& left = nodes_[node.operands[0]];
    const Node& right = nodes_[node.operands[1]];
    if (left.type == ValueType::kText) return text_comparison(node.comparison, left, right);
    if (left.type == ValueType::kFloat || right.type == ValueType::kFloat) {
      return real_comparison(node);
    }
    const auto a = number(left);
    const auto b = number(right);
    return a && b ? truth_of(node.comparison.holds(compare(*a, *b))) : Truth::kUnknown;
  }

  [[nodiscard]] Truth text_comparison(Comparison test, const Node& left, const Node& right) const {
    if (is_fingerprint(left) || is_fingerprint(right)) {
      const auto a = fingerprint(left);
      const auto b = fingerprint(right);
      return a && b ? truth_of(test.holds(*a <=> *b)) : Truth::kUnknown;
    }
    std::array<Letters, 2> room{};
    const auto a = any_text(left, room[0]);
    const auto b = any_text(right, room[1]);
    return a && b ? truth_of(test.holds(*a <=> *b)) : Truth::kUnknown;
  }

  [[nodiscard]] bool is_fingerprint(const Node& node) const {
    return node.recall != kNoRecall && holds_words(field_at(schema_, node.path));
  }

  [[nodiscard]] std::optional<Key> fingerprint(const Node& node) const {
    if (is_fingerprint(node)) return key(node);
    Letters room{};
    const std::optional<std::string_view> value = any_text(node, room);
    return value ? std::optional{fingerprint_of(*value)} : std::nullopt;
  }

  [[nodiscard]] std::optional<std::string_view> any_text(const Node& node, Letters& room) const {
    if (node.recall == kNoRecall) return text(node);
    const std::optional<Key> letters = key(node);
    return letters ? std::optional{text_of_key(*letters, room)} : std::nullopt;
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
    if (node.recall != kNoRecall) {
      const std::optional<Key> value = key(node);
      return value ? std::optional{real_of_key(*value)} : std::nullopt;
    }
    if (node.reads()) return sees(node) ? event_.real(node.path) : std::nullopt;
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
    const schemas::Field& about = field_at(schema_, node.path);
    std::optional<Int128> value;
    if (node.recall == kNoRecall) {
      if (sees(node)) value = event_.integer(node.path);
    } else if (const std::optional<Key> recalled = key(node)) {
      value = integer_of_key(about, *recalled);
    }
    if (!value) return std::nullopt;
    if (node.op == Operator::kField) return decimal(*value, about.decimals);
    return Number{schemas::TimeOfDay{about}(*value)};
  }

  [[nodiscard]] std::optional<Key> key(const Node& recalled) const {
    return sees(recalled) ? surroundings_.recalled(recalled.recall) : std::nullopt;
  }

  [[nodiscard]] bool sees(const Node& node) const { return can_see(schema_, sight_, node); }

  const std::vector<Node>& nodes_;
  const schemas::Schema& schema_;
  const schemas::Event& event_;
  const Surroundings& surroundings_;
  Sight sight_;
};

}  // namespace

bool can_see(const schemas::Schema& schema, Sight sight, const Node& node) {
  if (sight == Sight::kAll) return true;
  const schemas::FieldId field = node.path.field;
  return node.recall == kNoRecall && (schema.fields[field].is_key || schema.is_looked_up(field));
}

Truth evaluate(const Filter& filter, NodeId node, const schemas::Event& event,
               const Surroundings& surroundings, Sight sight) {
  return Evaluator{filter, event, surroundings, sight}.truth(node);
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

}  // namespace penstock::matcher
