#include "matcher/language/typing.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "matcher/language/evaluator.h"

namespace penstock::matcher {
namespace {

using schemas::Field;
using schemas::Token;

constexpr Int128 kNanosecondsInASecond = 1'000'000'000;
constexpr std::size_t kMaxQuoted = 40;

bool is_number(ValueType type) {
  return type == ValueType::kInteger || type == ValueType::kDecimal;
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

std::string advice_on_unknown_field(const schemas::Schema& schema, std::string_view name) {
  std::vector<std::string_view> known;
  for (const Field& field : schema.fields) known.emplace_back(field.name);
  const std::string guess = did_you_mean(name, known);
  const auto is_lower = [](unsigned char letter) { return std::islower(letter) != 0; };
  const auto same = [](unsigned char a, unsigned char b) {
    return std::tolower(a) == std::tolower(b);
  };
  if (std::ranges::none_of(name, is_lower) &&
      !std::ranges::equal(name, nearest(name, known), same)) {
    return fmt::format("; text goes in quotes, as in \"{}\"", name);
  }
  return guess.empty() ? fmt::format("; the nearest is '{}'", nearest(name, known)) : guess;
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
    return mistake(token.range,
                   fmt::format("{} is not a number of up to 38 digits", token.described()));
  }
  const bool is_integer = text.find_first_of("xX") != std::string_view::npos ||
                          text.find_first_of(".eE") == std::string_view::npos;
  return leaf({.type = is_integer ? ValueType::kInteger : ValueType::kDecimal, .number = *value},
              token.range);
}

Result<Phrase> Typist::text(const Token& token) {
  const std::string value{schemas::without_padding(token.unquoted())};
  if (value.find('\0') != std::string::npos) return mistake(token.range, "text cannot hold a NUL");
  return leaf({.type = ValueType::kText, .text = value}, token.range);
}

Result<Phrase> Typist::field(const Token& name) {
  const schemas::Schema& schema = *filter_.schema;
  const std::optional<schemas::FieldId> id = schema.find(name.text);
  if (!id) {
    return mistake(name.range,
                   fmt::format("{} has no field {}{}", schema.name, name.described(),
                               advice_on_unknown_field(schema, name.text.substr(0, kMaxQuoted))));
  }
  const Field& about = schema.fields[*id];
  const ValueType numeric = about.decimals == 0 ? ValueType::kInteger : ValueType::kDecimal;
  return leaf({.op = Operator::kField,
               .type = about.kind == Field::Kind::kText ? ValueType::kText : numeric,
               .field = *id},
              name.range);
}

Phrase Typist::integer(int value, TextRange range) {
  return leaf({.type = ValueType::kInteger, .number = {value}}, range);
}

Phrase Typist::truth(bool value, TextRange range) {
  return leaf({.op = value ? Operator::kAll : Operator::kAny}, range);
}

Result<Phrase> Typist::has(Phrase field) {
  if (node_of(field).op != Operator::kField) return mistake(field.range, "has() takes a field");
  return leaf({.op = Operator::kHas, .field = node_of(field).field}, field.range);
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
    if (type == ValueType::kDecimal) node.type = type;
  }
  const Node& a = node_of(operands.front());
  const Node& b = node_of(operands.back());
  if (a.op == Operator::kConstant && b.op == Operator::kConstant) {
    if (const std::optional<Number> value = calculate(node, a.number, b.number)) {
      return leaf({.type = node.type, .number = *value},
                  {operands.front().range.begin, operands.back().range.end});
    }
  }
  return branch(std::move(node), operands);
}

Result<Phrase> Typist::compare(Comparison comparison, Phrase left, Phrase right) {
  if (right.is_time_of_day) return compare_time_of_day(comparison, left, right);
  if (left.is_time_of_day) return compare_time_of_day(comparison.mirrored(), right, left);
  const ValueType a = node_of(left).type;
  const ValueType b = node_of(right).type;
  if (!(is_number(a) && is_number(b)) && !(a == ValueType::kText && b == ValueType::kText)) {
    return mistake(right.range,
                   fmt::format("cannot compare {} with {}", described(left), described(right)));
  }
  return branch({.op = Operator::kCompare, .comparison = comparison}, std::array{left, right});
}

Result<Phrase> Typist::compare_time_of_day(Comparison comparison, Phrase time, Phrase literal) {
  const schemas::FieldId field = node_of(time).field;
  if (node_of(time).op != Operator::kField ||
      filter_.schema->fields[field].tick == Duration::zero()) {
    return mistake(literal.range, fmt::format("cannot compare {} with {}; that takes a time field",
                                              described(time), described(literal)));
  }
  const Number ticks{node_of(literal).number.numerator, filter_.schema->fields[field].tick.count()};
  return branch(
      {.op = Operator::kCompare, .comparison = comparison},
      std::array{leaf({.op = Operator::kTimeOfDay, .type = ValueType::kInteger, .field = field},
                      time.range),
                 leaf({.type = ValueType::kDecimal, .number = ticks}, literal.range)});
}

Result<Phrase> Typist::logic(Operator op, std::span<const Phrase> operands) {
  std::vector<Phrase> truths;
  for (const Phrase operand : operands) {
    TRY_ASSIGN(truths.emplace_back(), as_truth(operand));
  }
  return branch({.op = op}, truths);
}

Result<Phrase> Typist::as_truth(Phrase phrase) {
  const ValueType type = node_of(phrase).type;
  if (type == ValueType::kTruth) return phrase;
  if (type != ValueType::kInteger || phrase.is_time_of_day) {
    return mistake(phrase.range, fmt::format("expected a condition, found {}", described(phrase)));
  }
  return compare({.less = true, .greater = true}, phrase, integer(0, phrase.range));
}

Result<Filter> Typist::finish(Phrase whole) {
  TRY_ASSIGN(const Phrase root, as_truth(whole));
  filter_.root = root.node;
  return std::move(filter_);
}

Phrase Typist::leaf(Node node, TextRange range) {
  filter_.nodes.push_back(std::move(node));
  return {.node = static_cast<NodeId>(filter_.nodes.size() - 1), .range = range};
}

Result<Phrase> Typist::branch(Node node, std::span<const Phrase> operands) {
  TextRange range = operands.front().range;
  unsigned depth = 0;
  std::size_t operations = 1;
  for (const Phrase operand : operands) {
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
  return phrase;
}

std::string Typist::described(Phrase phrase) const {
  constexpr std::array kTypeNames{"a condition", "an integer", "a decimal", "text"};
  const std::size_t size = phrase.range.end - phrase.range.begin;
  return fmt::format("{}{} ({})", source_.substr(phrase.range.begin, std::min(size, kMaxQuoted)),
                     size > kMaxQuoted ? "..." : "",
                     phrase.is_time_of_day
                         ? "a time of day"
                         : kTypeNames.at(static_cast<std::size_t>(node_of(phrase).type)));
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
