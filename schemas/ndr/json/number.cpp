#include "schemas/ndr/json/number.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "schemas/ndr/json/text.h"

namespace penstock::ndr {
namespace {

constexpr Int128 kTooLarge = Int128{1} << 70;
constexpr std::int64_t kLargestExponent = std::int64_t{1} << 40;  // more than any text has digits

struct Numeral {
  bool is_negative = false;
  std::string_view whole;
  std::string_view fraction;
  std::int64_t exponent = 0;
};

bool take(std::string_view& text, char letter) {
  if (!text.starts_with(letter)) return false;
  text.remove_prefix(1);
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const auto* const end = std::ranges::find_if(text, [](char c) { return c < '0' || c > '9'; });
  const std::string_view digits{text.begin(), end};
  text.remove_prefix(digits.size());
  return digits;
}

std::optional<Numeral> split(std::string_view text) {
  Numeral numeral{.is_negative = take(text, '-'), .whole = take_digits(text)};
  if (take(text, '.')) numeral.fraction = take_digits(text);
  if (take(text, 'e') || take(text, 'E')) {
    const bool is_negative = !take(text, '+') && take(text, '-');
    const std::string_view digits = take_digits(text);
    if (digits.empty()) return std::nullopt;
    for (const char digit : digits) {
      numeral.exponent = std::min(10 * numeral.exponent + (digit - '0'), kLargestExponent);
    }
    if (is_negative) numeral.exponent = -numeral.exponent;
  }
  if (numeral.whole.empty() || !text.empty()) return std::nullopt;
  return numeral;
}

/// Gives nothing if a digit other than 0 stays behind the point.
std::optional<Int128> scale(const Numeral& numeral, unsigned decimals) {
  std::int64_t places = std::ssize(numeral.whole) + numeral.exponent + decimals;
  Int128 value = 0;
  for (const std::string_view digits : {numeral.whole, numeral.fraction}) {
    for (const char digit : digits) {
      if (places-- > 0) {
        value = std::min(10 * value + (digit - '0'), kTooLarge);
      } else if (digit != '0') {
        return std::nullopt;
      }
    }
  }
  for (; places > 0 && value != 0 && value < kTooLarge; --places) value *= 10;
  return numeral.is_negative ? -value : value;
}

bool is_below_one(const Numeral& numeral) {
  const std::string digits = std::string{numeral.whole}.append(numeral.fraction);
  const auto zeros = static_cast<std::int64_t>(digits.find_first_not_of('0'));
  return zeros >= std::ssize(numeral.whole) + numeral.exponent;
}

}  // namespace

Result<Int128> parse_decimal(std::string_view text, unsigned decimals) {
  const std::optional<Numeral> numeral = split(text);
  if (!numeral) return fail("{} is not a number", excerpt(text));
  if (const std::optional<Int128> value = scale(*numeral, decimals)) return *value;
  if (decimals == 0) return fail("{} is not a whole number", excerpt(text));
  return fail("{} has more than {} decimal places", excerpt(text), decimals);
}

template <std::floating_point T>
Result<T> parse_real(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc{} && end == text.end()) return value;
  const std::optional<Numeral> numeral = split(text);
  if (!numeral) return fail("{} is not a number", excerpt(text));
  if (is_below_one(*numeral)) return numeral->is_negative ? -T{0} : T{0};
  return fail("{} is too large for a {}", excerpt(text), sizeof(T) == 4 ? "float" : "double");
}

void append_decimal(std::string& out, Int128 value, unsigned decimals) {
  if (value < 0) out += '-';
  const fmt::format_int text{static_cast<std::uint64_t>(value < 0 ? -value : value)};
  const std::string_view digits{text.data(), text.size()};
  if (digits.size() <= decimals) {
    out.append("0.").append(decimals - digits.size(), '0').append(digits);
    return;
  }
  const std::size_t whole = digits.size() - decimals;
  out += digits.substr(0, whole);
  if (decimals != 0) (out += '.') += digits.substr(whole);
}

template <std::floating_point T>
void append_real(std::string& out, T value) {
  if (std::isnan(value)) return append_quoted(out, "NaN");
  if (std::isinf(value)) return append_quoted(out, value < 0 ? "-Infinity" : "Infinity");
  std::array<char, 32> room{};
  const std::string_view text{room.data(), std::to_chars(room.begin(), room.end(), value).ptr};
  out += text;
  // Readers take a number without a point for an integer, which has no negative zero.
  if (text.find_first_of(".e") == std::string_view::npos) out += ".0";
}

template Result<float> parse_real(std::string_view);
template Result<double> parse_real(std::string_view);
template void append_real(std::string&, float);
template void append_real(std::string&, double);

}  // namespace penstock::ndr
