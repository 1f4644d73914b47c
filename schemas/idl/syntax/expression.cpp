#include "schemas/idl/syntax/expression.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "schemas/idl/syntax/literals.h"

namespace penstock::idl {
namespace {

constexpr Int128 kLeast = std::numeric_limits<std::int64_t>::min();
constexpr Int128 kMost = std::numeric_limits<std::uint64_t>::max();

/// 0 for what is no binary operator.
int precedence_of(std::string_view symbol) {
  using Level = std::array<std::string_view, 4>;
  static constexpr std::array<Level, 10> kLevels{{{"||"},
                                                  {"&&"},
                                                  {"|"},
                                                  {"^"},
                                                  {"&"},
                                                  {"==", "!="},
                                                  {"<", "<=", ">", ">="},
                                                  {"<<", ">>"},
                                                  {"+", "-"},
                                                  {"*", "/", "%"}}};
  const auto* level = std::ranges::find_if(
      kLevels, [&](const Level& each) { return std::ranges::count(each, symbol) != 0; });
  return symbol.empty() || level == kLevels.end() ? 0
                                                  : 1 + static_cast<int>(level - kLevels.begin());
}

std::optional<bool> decide(std::string_view symbol, Int128 a, Int128 b) {
  if (symbol == "||") return a != 0 || b != 0;
  if (symbol == "&&") return a != 0 && b != 0;
  if (symbol == "==") return a == b;
  if (symbol == "!=") return a != b;
  if (symbol == "<") return a < b;
  if (symbol == "<=") return a <= b;
  if (symbol == ">") return a > b;
  if (symbol == ">=") return a >= b;
  return std::nullopt;
}

Result<Int128> calculate(std::string_view symbol, Int128 a, Int128 b) {
  if (const std::optional<bool> truth = decide(symbol, a, b)) return *truth ? 1 : 0;
  if (symbol == "<<" || symbol == ">>") {
    if (b < 0 || b > 63) return fail("a shift is by 0 to 63 bits");
    return symbol == "<<" ? a * (Int128{1} << b) : a >> b;
  }
  if (b == 0 && (symbol == "/" || symbol == "%")) return fail("this divides by zero");
  Int128 product = 0;
  switch (symbol[0]) {
    case '|': return a | b;
    case '^': return a ^ b;
    case '&': return a & b;
    case '+': return a + b;
    case '-': return a - b;
    case '/': return a / b;
    case '%': return a % b;
    default: return __builtin_mul_overflow(a, b, &product) ? kMost + 1 : product;
  }
}

Result<double> calculate(std::string_view symbol, double a, double b) {
  if (symbol == "+") return a + b;
  if (symbol == "-") return a - b;
  if (symbol == "*") return a * b;
  if (symbol == "/") return a / b;
  return fail("'{}' takes integers", symbol);
}

double real_of(const Constant& value) {
  return value.kind == Constant::Kind::kReal ? value.real : static_cast<double>(value.integer);
}

Result<Constant> combine(std::string_view symbol, const Constant& a, const Constant& b) {
  if (a.kind == Constant::Kind::kString || b.kind == Constant::Kind::kString)
    return fail("'{}' takes numbers", symbol);
  if (a.kind == Constant::Kind::kReal || b.kind == Constant::Kind::kReal) {
    TRY_ASSIGN(const double real, calculate(symbol, real_of(a), real_of(b)));
    if (!std::isfinite(real)) return fail("the result is not finite");
    return Constant{.kind = Constant::Kind::kReal, .real = real};
  }
  TRY_ASSIGN(const Int128 integer, calculate(symbol, a.integer, b.integer));
  if (integer < kLeast || integer > kMost) return fail("the result does not fit 64 bits");
  return Constant{.integer = integer};
}

Int128 greatest_of(const Type& integer) {
  return (Int128{1} << (8 * integer.size - (integer.kind == Type::Kind::kSigned ? 1 : 0))) - 1;
}

struct Evaluator {
  Cursor& cursor;
  const Scopes* scopes = nullptr;
  const Type* wanted = nullptr;
  bool is_in_angles = false;
  bool is_moot = false;  ///< beyond a `&&` or `||` that is settled, where arithmetic may fail

  Result<Constant> expression(std::size_t depth = 0, int above = 0) {
    TRY_ASSIGN(Constant left, unary(depth));
    while (precedence_of(cursor.peek().text) > above &&
           !(is_in_angles && cursor.peek().text.starts_with('>'))) {
      const Place place = cursor.place();
      const std::string_view symbol = cursor.take().text;
      Evaluator rest = *this;
      rest.is_moot = is_moot || symbol == (real_of(left) != 0 ? "||" : "&&");
      TRY_ASSIGN(const Constant right, rest.expression(depth, precedence_of(symbol)));
      TRY_ASSIGN(left, combine_at(place, symbol, left, right));
    }
    return left;
  }

  Result<Constant> unary(std::size_t depth) {
    const Place place = cursor.place();
    if (depth > kMaxNesting) {
      return place.mistake(fmt::format("an expression nests at most {} deep", kMaxNesting));
    }
    if (cursor.take_if("(")) {
      TRY_ASSIGN(Constant inner,
                 Evaluator{cursor, scopes, wanted, false, is_moot}.expression(depth + 1));
      TRY(cursor.expect(")"));
      return inner;
    }
    if (!cursor.at("-") && !cursor.at("+") && !cursor.at("~") && !cursor.at("!")) return primary();
    const std::string_view symbol = cursor.take().text;
    TRY_ASSIGN(const Constant operand, unary(depth + 1));
    if (symbol != "~") return combine_at(place, symbol == "!" ? "==" : symbol, {}, operand);
    const bool is_unsigned = wanted != nullptr && wanted->kind == Type::Kind::kUnsigned;
    return combine_at(place, "^", {.integer = is_unsigned ? greatest_of(*wanted) : -1}, operand);
  }

  Result<Constant> primary() {
    if (cursor.peek().kind == Token::Kind::kNumber) return read_number(cursor);
    if (cursor.peek().kind == Token::Kind::kString) return read_quotation(cursor);
    if (cursor.take_if("TRUE") || cursor.take_if("true"))
      return Constant{Constant::Kind::kBoolean, 1};
    if (cursor.take_if("FALSE") || cursor.take_if("false"))
      return Constant{Constant::Kind::kBoolean, 0};
    TRY_ASSIGN(const Name name, cursor.scoped_name("a value"));
    if (scopes == nullptr) return Constant{};
    return scopes->constant(name, wanted);
  }

  [[nodiscard]] Result<Constant> combine_at(Place place, std::string_view symbol, const Constant& a,
                                            const Constant& b) const {
    Result<Constant> result = combine(symbol, a, b);
    if (!result && is_moot) return Constant{};
    if (!result) return place.mistake(result.error().message);
    return result;
  }
};

Result<Constant> as_integer(const Constant& value, const Type& type) {
  const Int128 most = greatest_of(type);
  const Int128 least = type.kind == Type::Kind::kSigned ? -most - 1 : 0;
  if (value.kind == Constant::Kind::kReal || value.kind == Constant::Kind::kString ||
      value.integer < least || value.integer > most) {
    return fail("expected an integer from {} to {}", least, most);
  }
  return Constant{.integer = value.integer};
}

Result<Constant> converted(const Constant& value, const Type& type) {
  switch (type.kind) {
    case Type::Kind::kSigned:
    case Type::Kind::kUnsigned: return as_integer(value, type);
    case Type::Kind::kFloat:
      if (value.kind != Constant::Kind::kReal && value.kind != Constant::Kind::kInteger) break;
      if (type.size == 4 && std::abs(real_of(value)) > std::numeric_limits<float>::max()) break;
      return Constant{.kind = Constant::Kind::kReal, .real = real_of(value)};
    case Type::Kind::kBoolean:
      if (value.kind == Constant::Kind::kBoolean) return value;
      if (value.kind != Constant::Kind::kInteger || value.integer < 0 || value.integer > 1) break;
      return Constant{.kind = Constant::Kind::kBoolean, .integer = value.integer};
    case Type::Kind::kCharacter:
      if (value.kind == Constant::Kind::kCharacter) return value;
      return fail("expected a character in single quotes");
    case Type::Kind::kString:
      if (value.kind != Constant::Kind::kString) return fail("expected a string in double quotes");
      if (type.count == 0 || value.text.size() <= type.count) return value;
      return fail("expected at most {} characters", type.count);
    case Type::Kind::kEnum:
      if (value.enumeration == &type) return value;
      return fail("expected an enumerator of {}", type.name);
    default: return fail("a constant is a number, a character, a string or an enumerator");
  }
  return fail("expected {}",
              type.kind == Type::Kind::kFloat ? "a number that its type holds" : "TRUE or FALSE");
}

}  // namespace

Result<Constant> read_constant(Cursor& cursor, const Scopes& scopes, const Type& type) {
  const Cursor start = cursor;
  TRY_ASSIGN(const Constant value, Evaluator{cursor, &scopes, &type}.expression());
  Result<Constant> result = converted(value, type);
  if (!result) return cursor.since(start).mistake(result.error().message);
  return result;
}

Result<std::int64_t> read_integer(Cursor& cursor, const Scopes& scopes, Bounds bounds) {
  const Cursor start = cursor;
  Evaluator evaluator{.cursor = cursor, .scopes = &scopes, .is_in_angles = bounds.is_in_angles};
  TRY_ASSIGN(const Constant value, evaluator.expression());
  if ((value.kind != Constant::Kind::kInteger && value.kind != Constant::Kind::kEnumerator) ||
      value.integer < bounds.least || value.integer > bounds.most) {
    return cursor.since(start).mistake(
        fmt::format("{} a number from {} to {}", bounds.what, bounds.least, bounds.most));
  }
  return static_cast<std::int64_t>(value.integer);
}

Result<bool> read_condition(Cursor cursor) {
  TRY_ASSIGN(const Constant value, Evaluator{cursor}.expression());
  if (!cursor.at_end()) return cursor.unexpected("the end of the line");
  return real_of(value) != 0;
}

}  // namespace penstock::idl
