#include "matcher/transform/syntax/literals.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <charconv>
#include <cmath>
#include <numbers>

#include "matcher/language/number.h"
#include "schemas/tokens.h"

namespace penstock::transform {
namespace {

bool holds(Type type, Int128 value) { return type.range().holds({value, value}); }

/// Removes the letters at the end, and says whether there were any.
bool take_suffix(std::string_view& text, std::string_view letters) {
  const std::size_t size = text.find_last_not_of(letters) + 1;
  return std::exchange(text, text.substr(0, size)).size() != size;
}

Result<Node> real_literal(std::string_view whole) {
  std::string_view text = whole;
  const bool is_float = text.ends_with('f') || text.ends_with('F');
  if (is_float || text.ends_with('l') || text.ends_with('L')) text.remove_suffix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (end != text.end()) return fail("'{:.40}' is not a number", whole);
  if (error != std::errc{}) return fail("a double cannot hold {:.40}", whole);
  Node node = real_constant(value, is_float ? kFloat : kDouble);
  const std::optional<matcher::Number> exact = matcher::parse_number(text);
  for (unsigned places = 0; exact && !is_float && places <= ndr::kMaxDecimals; ++places) {
    const auto digits = matcher::multiply(*exact, {power_of_ten(places)});
    if (!digits || !digits->is_whole() || !holds(kLong, digits->truncated())) continue;
    node.integer = digits->truncated();
    node.exact_places = places;
    break;
  }
  return node;
}

Result<Node> integer_literal(std::string_view whole, int base) {
  std::string_view text = whole.substr(base == 16 || base == 2 ? 2 : 0);
  bool is_long = take_suffix(text, "lL");
  const bool is_unsigned = take_suffix(text, "uU");
  is_long = take_suffix(text, "lL") || is_long;
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error == std::errc::result_out_of_range) return fail("no integer holds {:.40}", whole);
  if (error != std::errc{} || end != text.end()) {
    return fail("'{:.40}' is not a number{}", whole,
                base == 8 ? "; in C, a leading 0 means octal" : "");
  }
  for (const Type type : {kInt, integer_type(4, false), kLong}) {
    const bool is_allowed =
        (type.size == 8 || !is_long) && (type.is_signed ? !is_unsigned : is_unsigned || base != 10);
    if (is_allowed && holds(type, value)) return integer_constant(value, type);
  }
  return integer_constant(value, kUnsignedLong);
}

Result<char> take_escape(std::string_view& rest) {
  if (const std::optional<char> letter = schemas::take_escape(rest)) return *letter;
  return fail("C has no such escape; write \\\\ for a backslash");
}

/// Rounds half away from zero.
Int128 rescaled(Int128 digits, unsigned from, unsigned to) {
  if (to >= from) return digits * power_of_ten(to - from);
  const Int128 divisor = power_of_ten(from - to);
  return (digits + (digits < 0 ? -divisor : divisor) / 2) / divisor;
}

std::optional<Node> if_held(Int128 value, Type type) {
  return holds(type, value) ? std::optional{integer_constant(value, type)} : std::nullopt;
}

std::optional<Int128> calculate(Op op, Int128 a, Int128 b, Type type) {
  Int128 product = 0;
  const bool can_shift = b >= 0 && b < 8 * type.size;
  switch (op) {
    case Op::kAdd: return a + b;
    case Op::kSubtract: return a - b;
    case Op::kMultiply:
      return __builtin_mul_overflow(a, b, &product) ? std::nullopt : std::optional{product};
    case Op::kDivide: return b == 0 ? std::nullopt : std::optional{a / b};
    case Op::kRemainder: return b <= 0 ? std::nullopt : std::optional{a % b};
    case Op::kBitAnd: return a & b;
    case Op::kBitOr: return a | b;
    case Op::kBitXor: return a ^ b;
    case Op::kShiftLeft: return can_shift ? std::optional{a << b} : std::nullopt;
    case Op::kShiftRight: return can_shift ? std::optional{a >> b} : std::nullopt;
    default: return std::nullopt;
  }
}

}  // namespace

Node integer_constant(Int128 value, Type type) { return {.type = type, .integer = value}; }

Node real_constant(double value, Type type) {
  return {.type = type, .real = type == kFloat ? static_cast<float>(value) : value};
}

Node string_constant(std::string text) { return {.type = kString, .text = std::move(text)}; }

Result<Node> number_literal(std::string_view text) {
  const std::string_view start = text.substr(0, 2);
  if (start == "0x" || start == "0X") return integer_literal(text, 16);
  if (start == "0b" || start == "0B") return integer_literal(text, 2);
  if (text.find_first_of(".eE") != std::string_view::npos) return real_literal(text);
  return integer_literal(text, text.starts_with('0') ? 8 : 10);
}

Result<Node> quoted_literal(std::string_view text) {
  std::string letters;
  for (std::string_view rest = text.substr(1, text.size() - 2); !rest.empty();) {
    letters += rest.front();
    rest.remove_prefix(1);
    if (letters.back() != '\\') continue;
    TRY_ASSIGN(letters.back(), take_escape(rest));
  }
  if (text.starts_with('\'') && letters.size() == 1) {
    return integer_constant(static_cast<signed char>(letters.front()), kChar);
  }
  letters.resize(std::min(letters.size(), letters.find('\0')));
  return string_constant(std::move(letters));
}

std::optional<Node> standard_constant(std::string_view name) {
  if (name == "true" || name == "false") return integer_constant(name == "true" ? 1 : 0, kBool);
  constexpr std::array<std::pair<std::string_view, double>, 8> kReals{{
      {"M_PI", std::numbers::pi},
      {"M_E", std::numbers::e},
      {"M_LN2", std::numbers::ln2},
      {"M_SQRT2", std::numbers::sqrt2},
      {"DBL_MAX", DBL_MAX},
      {"DBL_EPSILON", DBL_EPSILON},
      {"INFINITY", HUGE_VAL},
      {"NAN", NAN},
  }};
  for (const auto& [word, value] : kReals) {
    if (word == name) return real_constant(value);
  }
  constexpr std::array<std::pair<std::string_view, Type>, 4> kLimits{
      {{"INT_", kInt}, {"INT32_", kInt}, {"LONG_", kLong}, {"INT64_", kLong}}};
  for (const auto& [start, type] : kLimits) {
    if (!name.starts_with(start)) continue;
    if (name.substr(start.size()) == "MIN") return integer_constant(type.range().least, type);
    if (name.substr(start.size()) == "MAX") return integer_constant(type.range().most, type);
  }
  return std::nullopt;
}

Result<Node> parameter_value(std::string_view text, Type type, bool is_letter) {
  if (type.is_string()) return string_constant(std::string{text});
  if (is_letter && text.size() == 1) {
    return integer_constant(static_cast<signed char>(text.front()), type);
  }
  if (text == "true" || text == "false") text = text == "true" ? "1" : "0";
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  const auto refusal = fail("it is not a value of the type {}", type.name());
  if (type.is_real()) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc{} || end != text.end() || text.starts_with('-')) return refusal;
    return real_constant(is_negative ? -value : value, type);
  }
  const std::optional<matcher::Number> number = matcher::parse_number(text);
  const Int128 scale = (is_negative ? -1 : 1) * power_of_ten(type.places);
  const auto digits = number ? matcher::multiply(*number, {scale}) : std::nullopt;
  if (!digits || !digits->is_whole() || !holds(type, digits->truncated())) return refusal;
  return integer_constant(digits->truncated(), type);
}

std::optional<Node> converted(const Node& constant, Type type) {
  const Type from = constant.type;
  if (from == kChar && type.is_string()) {
    return string_constant(constant.integer == 0 ? "" : std::string(1, constant.integer));
  }
  if (!from.is_number() || !type.is_number()) return std::nullopt;
  if (type == kBool) {
    return integer_constant((from.is_real() ? constant.real != 0 : constant.integer != 0), kBool);
  }
  if (type.is_real()) {
    if (from.is_real()) return real_constant(constant.real, type);
    const auto scale = static_cast<double>(power_of_ten(from.places));
    return real_constant(static_cast<double>(constant.integer) / scale, type);
  }
  if (from.is_real() && !constant.exact_places) return std::nullopt;
  const unsigned places = constant.exact_places.value_or(from.places);
  if (type.is_decimal()) return if_held(rescaled(constant.integer, places, type.places), type);
  if (!from.is_integral()) return if_held(constant.integer / power_of_ten(places), type);
  return integer_constant(wrapped(constant.integer, type), type);
}

std::optional<Node> negated(const Node& constant) {
  Node node = constant;
  node.real = -node.real;
  node.integer = -node.integer;
  return node.type.is_real() || holds(node.type, node.integer) ? std::optional{node} : std::nullopt;
}

std::optional<Node> folded(Op op, Type type, const Node& left, const Node& right) {
  if (type.is_integral()) {
    const std::optional<Int128> value = calculate(op, left.integer, right.integer, type);
    return value ? if_held(*value, type) : std::nullopt;
  }
  if (!type.is_real()) return std::nullopt;
  if (op == Op::kAdd) return real_constant(left.real + right.real, type);
  if (op == Op::kSubtract) return real_constant(left.real - right.real, type);
  if (op == Op::kMultiply) return real_constant(left.real * right.real, type);
  if (op == Op::kDivide && right.real != 0) return real_constant(left.real / right.real, type);
  return std::nullopt;
}

}  // namespace penstock::transform
