#include "matcher/language/number.h"

#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <utility>

namespace penstock::matcher {
namespace {

constexpr int kMaxPlaces = 38;
// No number holds this value, so that any can be negated.
constexpr Int128 kMostNegative = -(Int128{1} << 126) * 2;

bool product(Int128 a, Int128 b, Int128& result) {
  return !__builtin_mul_overflow(a, b, &result) && result != kMostNegative;
}

bool sum(Int128 a, Int128 b, Int128& result) {
  return !__builtin_add_overflow(a, b, &result) && result != kMostNegative;
}

Int128 common_divisor(Int128 a, Int128 b) {
  while (b != 0) a = std::exchange(b, a % b);
  return a < 0 ? -a : a;
}

void cancel(Int128& a, Int128& b) {
  const Int128 divisor = common_divisor(a, b);
  a /= divisor;
  b /= divisor;
}

Int128 fraction_of(Number number) {
  const Int128 rest = number.numerator % number.denominator;
  return rest < 0 ? rest + number.denominator : rest;
}

std::optional<Int128> parse_digits(std::string_view text, int base) {
  if (text.empty()) return std::nullopt;
  Int128 value = 0;
  for (const char& letter : text) {
    int digit = 0;
    if (std::from_chars(&letter, &letter + 1, digit, base).ec != std::errc{} ||
        !product(value, base, value) || !sum(value, digit, value)) {
      return std::nullopt;
    }
  }
  return value;
}

std::optional<int> parse_exponent(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  const std::optional<Int128> size = parse_digits(text, 10);
  if (!size || *size > kMaxPlaces) return std::nullopt;
  return static_cast<int>(is_negative ? -*size : *size);
}

}  // namespace

Number decimal(Int128 digits, unsigned places) {
  static constexpr auto kPowers = [] {
    std::array<Int128, kMaxPlaces + 1> powers{1};
    for (std::size_t i = 1; i < powers.size(); ++i) powers.at(i) = 10 * powers.at(i - 1);
    return powers;
  }();
  return {digits, kPowers[places]};
}

std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) {
    const std::optional<Int128> value = parse_digits(text.substr(2), 16);
    return value ? std::optional{Number{*value}} : std::nullopt;
  }
  const std::size_t e = text.find_first_of("eE");
  const std::optional<int> exponent =
      e == std::string_view::npos ? 0 : parse_exponent(text.substr(e + 1));
  std::string digits{text.substr(0, e)};
  int places = 0;
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    places = static_cast<int>(digits.size() - point - 1);
    digits.erase(point, 1);
  }
  const std::optional<Int128> value = parse_digits(digits, 10);
  if (!value || !exponent || std::abs(places - *exponent) > kMaxPlaces) return std::nullopt;
  places -= *exponent;
  if (places >= 0) return decimal(*value, static_cast<unsigned>(places));
  return multiply({*value}, {decimal(1, static_cast<unsigned>(-places)).denominator});
}

template <typename Real>
Real nearest_real(Number number) {
  __extension__ using Bits = unsigned __int128;
  constexpr Bits kExact = Bits{1} << std::numeric_limits<Real>::digits;
  const Real sign = number.numerator < 0 ? -1 : 1;
  const auto size = static_cast<Bits>(number.numerator < 0 ? -number.numerator : number.numerator);
  const auto divisor = static_cast<Bits>(number.denominator);
  if (size == 0 || (size <= kExact && divisor <= kExact)) {
    return sign * static_cast<Real>(size) / static_cast<Real>(divisor);
  }
  // Divides to a few more bits than are kept, and notes any rest in the last, so as to round once.
  Bits quotient = size / divisor;
  Bits rest = size % divisor;
  int exponent = 0;
  for (; quotient < 4 * kExact; --exponent) {
    rest *= 2;
    quotient = 2 * quotient + (rest >= divisor ? 1 : 0);
    rest -= rest >= divisor ? divisor : 0;
  }
  return sign * std::ldexp(static_cast<Real>(quotient | (rest != 0 ? 1 : 0)), exponent);
}

template float nearest_real(Number);
template double nearest_real(Number);

std::strong_ordering compare(Number a, Number b) {
  Int128 left = 0;
  Int128 right = 0;
  if (product(a.numerator, b.denominator, left) && product(b.numerator, a.denominator, right)) {
    return left <=> right;
  }
  // Too large to cross-multiply: compare the whole parts, then the reciprocals of what is left.
  if (a.floor() != b.floor()) return a.floor() <=> b.floor();
  left = fraction_of(a);
  right = fraction_of(b);
  if (left == 0 || right == 0) return left <=> right;
  return compare({b.denominator, right}, {a.denominator, left});
}

std::optional<Number> add(Number a, Number b) {
  Int128 a_factor = 1;
  Int128 b_factor = 1;
  if (a.denominator != b.denominator) {
    a_factor = b.denominator;
    b_factor = a.denominator;
    cancel(a_factor, b_factor);
  }
  Number result;
  if (product(a.numerator, a_factor, a.numerator) && product(b.numerator, b_factor, b.numerator) &&
      sum(a.numerator, b.numerator, result.numerator) &&
      product(a.denominator, a_factor, result.denominator)) {
    return result;
  }
  return std::nullopt;
}

std::optional<Number> subtract(Number a, Number b) { return add(a, {-b.numerator, b.denominator}); }

std::optional<Number> multiply(Number a, Number b) {
  Number result;
  const auto fits = [&] {
    return product(a.numerator, b.numerator, result.numerator) &&
           product(a.denominator, b.denominator, result.denominator);
  };
  if (fits()) return result;
  // Reducing is slow, so it is left until it is needed.
  for (Int128* numerator : {&a.numerator, &b.numerator}) {
    cancel(*numerator, a.denominator);
    cancel(*numerator, b.denominator);
  }
  return fits() ? std::optional{result} : std::nullopt;
}

std::optional<Number> divide(Number a, Number b) {
  if (b.numerator == 0) return std::nullopt;
  const Int128 sign = b.numerator < 0 ? -1 : 1;
  return multiply(a, {sign * b.denominator, sign * b.numerator});
}

std::optional<Number> remainder(Number a, Number b) {
  const std::optional<Number> quotient = divide(a, b);
  const std::optional<Number> whole =
      quotient ? multiply({quotient->truncated()}, b) : std::nullopt;
  return whole ? subtract(a, *whole) : std::nullopt;
}

}  // namespace penstock::matcher
