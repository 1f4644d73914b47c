#include "matcher/language/typing.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "matcher/language/evaluator.h"
#include "schemas/ndr/json/text.h"

namespace penstock::matcher {
namespace {

using schemas::Field;
using schemas::Token;

constexpr Int128 kNanosecondsInASecond = 1'000'000'000;

bool is_number(ValueType type) {
  return type == ValueType::kInteger || type == ValueType::kDecimal || type == ValueType::kFloat;
}

bool works_on_bits(Operator op) { return op >= Operator::kBitAnd && op <= Operator::kShiftRight; }

/// `H:MM`, `HH:MM:SS` or `HH:MM:SS.fff`, up to 24:00:00, in nanoseconds.
std::optional<Int128> parse_time_of_day(std::string_view text) {
  const std::size_t colon = text.find(':');
  std::string full = (colon == 1 ? "0" : "") + std::string{text};
  if (full.size() == 5) full += ":00";
  if (full.size() == 8) full += '.';
  constexpr std::string_view kShape = "99:59:59.999999999";
  if (full.size() < 9 || full.size() > kShape.size()) return std::nullopt;
  full.resize(kShape.size(), '0');
  const auto fits = [](char letter, char most) {
    return most == ':' || most == '.' ? letter == most : letter >= '0' && letter <= most;
  };
  if (!std::ranges::equal(full, kShape, fits)) return std::nullopt;

  const auto part = [&](std::size_t at, std::size_t size) {
    int value = 0;
    std::from_chars(&full[at], &full[at] + size, value);
    return Int128{value};
  };
  const Int128 time =
      ((part(0, 2) * 60 + part(3, 2)) * 60 + part(6, 2)) * kNanosecondsInASecond + part(9, 9);
  return time <= Duration{std::chrono::days{1}}.count() ? std::optional{time} : std::nullopt;
}

std::optional<double> parse_real(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() ? std::optional{value} : std::nullopt;
}

/// The value that a float field of `size` bytes has when it is given the constant.
double rounded(const Node& constant, std::size_t size) {
  if (size == sizeof(double)) return real_of(constant);
  if (constant.type != ValueType::kFloat) return nearest_real<float>(constant.number);
  const bool is_in_range = std::abs(constant.real) <= std::numeric_limits<float>::max();
  return is_in_range ? static_cast<float>(constant.real) : constant.real;
}

}  // namespace

Typist::Typist(const schemas::Schema& schema, std::string_view source)
    : source_{source}, filter_{.schema = &schema} {}

Result<Phrase> Typist::number(const Token& token) {
  const std::string_view text = token.text;
  if (text.find(':') != std::string_view::npos) {
    const std::optional<Int128> time = parse_time_of_day(text);
    if (!time) {
      return mistake(token.range,
                     fmt::format("{} is not a time of day, such as 09:30:00.5", token.described()));
    }
    Phrase phrase = leaf({.type = ValueType::kInteger, .number = {*time}}, token.range);
    phrase.is_time_of_day = true;
    return phrase;
  }
  const std::optional<Number> value = parse_number(text);
  if (!value) {
    // Only a float can hold the likes of 1e300.
    const bool has_exponent = text.find_first_of("eE") != std::string_view::npos;
    if (const std::optional<double> real = parse_real(text); real && has_exponent) {
      return leaf({.type = ValueType::kFloat, .real = *real}, token.range);
    }
    return mistake(token.range,
                   fmt::format("{} is not a number of up to 38 digits", token.described()));
  }
  const bool is_integer = text.find_first_of("xX") != std::string_view::npos ||
                          text.find_first_of(".eE") == std::string_view::npos;
  return leaf({.type = is_integer ? ValueType::kInteger : ValueType::kDecimal, .number = *value},
              token.range);
}

Result<Phrase> Typist::text(const Token& token) {
  const std::string value = token.unquoted();
  if (schemas::without_padding(value).find('\0') != std::string_view::npos) {
    return mistake(token.range, "text cannot hold a NUL");
  }
  return leaf({.type = ValueType::kText, .text = value}, token.range);
}

Phrase Typist::integer(int value, TextRange range) {
  return leaf({.type = ValueType::kInteger, .number = {value}}, range);
}

Phrase Typist::truth(bool value, TextRange range) {
  return leaf({.op = value ? Operator::kAll : Operator::kAny}, range);
}

Result<Phrase> Typist::has(Phrase field) {
  if (node_of(field).op != Operator::kField) return mistake(field.range, "has() takes a field");
  Node test = node_of(field);
  test.op = Operator::kHas;
  test.type = ValueType::kTruth;
  Phrase phrase = leaf(std::move(test), field.range);
  phrase.spread = field.spread;
  return phrase;
}

Result<Phrase> Typist::arithmetic(Operator op, std::span<const Phrase> operands) {
  Node node{.op = op, .type = ValueType::kInteger};
  for (const Phrase operand : operands) {
    const ValueType type = node_of(operand).type;
    if (operand.is_time_of_day || !is_number(type) ||
        (works_on_bits(op) && type != ValueType::kInteger)) {
      return mistake(operand.range, fmt::format("expected {}, found {}",
                                                works_on_bits(op) ? "an integer" : "a number",
                                                described(operand)));
    }
    node.type = std::max(node.type, type);
  }
  const Node& a = node_of(operands.front());
  const Node& b = node_of(operands.back());
  if (a.op == Operator::kConstant && b.op == Operator::kConstant) {
    const TextRange range{operands.front().range.begin, operands.back().range.end};
    if (node.type == ValueType::kFloat) {
      const std::optional<double> value = calculate(node, real_of(a), real_of(b));
      if (value) return leaf({.type = node.type, .real = *value}, range);
    } else if (const std::optional<Number> value = calculate(node, a.number, b.number)) {
      return leaf({.type = node.type, .number = *value}, range);
    }
  }
  return branch(std::move(node), operands);
}

Result<Phrase> Typist::compare(Comparison comparison, Phrase left, Phrase right) {
  if (right.is_time_of_day) return compare_time_of_day(comparison, left, right);
  if (left.is_time_of_day) return compare_time_of_day(comparison.mirrored(), right, left);
  TRY_ASSIGN(right, adapted(right, left));
  TRY_ASSIGN(left, adapted(left, right));
  TRY(check_comparable(comparison, left, right));
  return branch({.op = Operator::kCompare, .comparison = comparison}, std::array{left, right});
}

Result<> Typist::check_comparable(Comparison comparison, Phrase left, Phrase right) const {
  const ValueType a = node_of(left).type;
  const ValueType b = node_of(right).type;
  const bool mixes_enums = left.enumeration != nullptr && right.enumeration != nullptr &&
                           left.enumeration->name != right.enumeration->name;
  if (mixes_enums ||
      (!(is_number(a) && is_number(b)) && !(a == ValueType::kText && b == ValueType::kText))) {
    return mistake(right.range,
                   fmt::format("cannot compare {} with {}", described(left), described(right)));
  }
  for (const Phrase side : {left, right}) {
    const Node& node = node_of(side);
    if ((node.recall != kNoRecall || node.is_spread) && holds_words(filter_.field_of(node)) &&
        comparison.less != comparison.greater) {
      return mistake(side.range,
                     "only a fingerprint of long text is remembered, which has no "
                     "order; use == or !=");
    }
  }
  return {};
}

/// A literal in the terms of what it is compared with. Anything else stays as it is.
Result<Phrase> Typist::adapted(Phrase literal, Phrase other) {
  const Node& node = node_of(literal);
  const bool is_field = node_of(other).op == Operator::kField;
  const Field* about = is_field ? &filter_.field_of(node_of(other)) : nullptr;
  const auto is = [&](Field::Kind kind) { return is_field && about->kind == kind; };

  if (is(Field::Kind::kBoolean) && node.operands.empty() &&
      (node.op == Operator::kAll || node.op == Operator::kAny)) {
    return integer(node.op == Operator::kAll ? 1 : 0, literal.range);
  }
  if (node.op != Operator::kConstant) return literal;
  if (is_number(node.type)) {
    if (!is(Field::Kind::kFloat)) return literal;
    return leaf({.type = ValueType::kFloat, .real = rounded(node, about->size)}, literal.range);
  }
  std::string text{is(Field::Kind::kString) ? node.text : schemas::without_padding(node.text)};
  if (other.enumeration != nullptr && is_field) {  // as JSON spells an enumerator
    return constant({Token::Kind::kWord, text, literal.range}, other.enumeration);
  }
  // As when the same text is published.
  if (is(Field::Kind::kText) && text.size() > about->size)
    text = ndr::as_latin1(text).value_or(text);
  std::uint32_t word = 0;
  if (is_field && holds_words(*about) && node_of(other).recall == kNoRecall) {
    const auto [entry, is_new] = word_numbers_.try_emplace(text, filter_.words.size() + 1);
    if (is_new) filter_.words.push_back(text);
    word = entry->second;
  }
  if (text == node.text && word == 0) return literal;
  return leaf({.type = ValueType::kText, .text = std::move(text), .word = word}, literal.range);
}

Result<Phrase> Typist::compare_time_of_day(Comparison comparison, Phrase time, Phrase literal) {
  Node clock = node_of(time);
  const Duration tick = filter_.field_of(clock).tick;
  if (clock.op != Operator::kField || clock.type != ValueType::kInteger ||
      tick == Duration::zero()) {
    return mistake(literal.range, fmt::format("cannot compare {} with {}; that takes a time field",
                                              described(time), described(literal)));
  }
  if (std::chrono::seconds{1} % tick != Duration::zero()) {
    return mistake(
        time.range,
        fmt::format("{} counts in ticks of {}, and a time of day needs ticks that make up a second",
                    described(time), format_duration(tick)));
  }
  clock.op = Operator::kTimeOfDay;
  time.node = leaf(std::move(clock), time.range).node;
  const Number ticks{node_of(literal).number.numerator, tick.count()};
  return branch(
      {.op = Operator::kCompare, .comparison = comparison},
      std::array{time, leaf({.type = ValueType::kDecimal, .number = ticks}, literal.range)});
}

Result<Phrase> Typist::logic(Operator op, std::span<const Phrase> operands) {
  std::vector<Phrase> truths;
  for (const Phrase operand : operands) {
    TRY_ASSIGN(truths.emplace_back(), as_truth(operand));
  }
  return branch({.op = op}, truths);
}

Phrase Typist::written_at(TextRange range, Phrase phrase) {
  filter_.nodes[phrase.node].range = phrase.range = range;
  return phrase;
}

Result<Phrase> Typist::as_truth(Phrase phrase) {
  const ValueType type = node_of(phrase).type;
  if (type == ValueType::kTruth) return phrase;
  if (type != ValueType::kInteger || phrase.is_time_of_day) {
    return mistake(phrase.range, fmt::format("expected a condition, found {}", described(phrase)));
  }
  TRY_ASSIGN(const Phrase test,
             compare({.less = true, .greater = true}, phrase, integer(0, phrase.range)));
  return at_every_step(test);
}

Result<Filter> Typist::finish(Phrase whole) {
  TRY_ASSIGN(const Phrase root, as_truth(whole));
  filter_.root = root.node;
  return std::move(filter_);
}

Phrase Typist::leaf(Node node, TextRange range) {
  node.range = range;
  filter_.nodes.push_back(std::move(node));
  return {.node = static_cast<NodeId>(filter_.nodes.size() - 1), .range = range};
}

Result<Phrase> Typist::branch(Node node, std::span<const Phrase> operands) {
  TextRange range = operands.front().range;
  unsigned depth = 0;
  std::size_t operations = 1;
  unsigned spread = 1;
  for (const Phrase operand : operands) {
    if (std::min(spread, operand.spread) > 1 && spread != operand.spread) {
      return mistake(operand.range, "the ranges of history in one test must be of one length");
    }
    spread = std::max(spread, operand.spread);
    node.operands.push_back(operand.node);
    range = {std::min(range.begin, operand.range.begin), std::max(range.end, operand.range.end)};
    depth = std::max(depth, operand.depth + 1);
    operations += operand.operations;
  }
  if (depth > kMaxFilterDepth) return too_deep(operands.back().range);
  if (operations > kMaxFilterOperations) {
    return mistake(range, fmt::format("a filter has at most {} operations", kMaxFilterOperations));
  }
  Phrase phrase = leaf(std::move(node), range);
  phrase.operations = operations;
  phrase.depth = depth;
  phrase.spread = spread;
  return phrase;
}

std::string Typist::described(Phrase phrase) const {
  constexpr std::array kTypeNames{"a condition",
                                  "an integer",
                                  "a decimal",
                                  "a float",
                                  "text",
                                  "a struct",
                                  "an array or sequence",
                                  "of different types in different branches"};
  const Node& node = node_of(phrase);
  std::string type = kTypeNames.at(static_cast<std::size_t>(node.type));
  if (phrase.is_time_of_day) type = "a time of day";
  if (phrase.enumeration != nullptr) type = "enum " + phrase.enumeration->name;
  const std::size_t size = phrase.range.end - phrase.range.begin;
  return fmt::format("{}{} ({})", source_.substr(phrase.range.begin, std::min(size, kMaxQuoted)),
                     size > kMaxQuoted ? "..." : "", type);
}

Failure Typist::mistake(TextRange range, std::string_view message) const {
  const TextPosition position = position_of(source_, range.begin);
  const std::string line = position.line > 1 ? fmt::format("line {}, ", position.line) : "";
  return fail("{}\n{} {}column {}", message, underline(source_, range), line, position.column);
}

Failure Typist::too_deep(TextRange range) const {
  return mistake(
      range, fmt::format("brackets and operators nest at most {} levels deep", kMaxFilterDepth));
}

}  // namespace penstock::matcher
