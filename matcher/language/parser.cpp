#include "matcher/language/parser.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <utility>

#include "matcher/language/typing.h"

namespace penstock::matcher {
namespace {

using schemas::Token;

constexpr Comparison kEqual{.equal = true};
constexpr Comparison kAtLeast{.equal = true, .greater = true};
constexpr Comparison kAtMost{.less = true, .equal = true};

constexpr std::array<std::pair<std::string_view, Comparison>, 8> kComparisons{{
    {"==", kEqual},
    {"=", kEqual},
    {"!=", {.less = true, .greater = true}},
    {"<>", {.less = true, .greater = true}},
    {"<", {.less = true}},
    {"<=", kAtMost},
    {">", {.greater = true}},
    {">=", kAtLeast},
}};

constexpr std::array<std::pair<std::string_view, Operator>, 3> kPatternTests{{
    {"like", Operator::kLike},
    {"under", Operator::kUnder},
    {"matches", Operator::kMatches},
}};

struct Infix {
  std::string_view symbol;
  Operator op;
  int tightness;
};

// As in C, except that all bind tighter than a comparison: `flags & 4 == 4` means what it says.
constexpr std::array<Infix, 10> kInfixes{{
    {"|", Operator::kBitOr, 1},
    {"^", Operator::kBitXor, 2},
    {"&", Operator::kBitAnd, 3},
    {"<<", Operator::kShiftLeft, 4},
    {">>", Operator::kShiftRight, 4},
    {"+", Operator::kAdd, 5},
    {"-", Operator::kSubtract, 5},
    {"*", Operator::kMultiply, 6},
    {"/", Operator::kDivide, 6},
    {"%", Operator::kRemainder, 6},
}};

bool is_keyword(const Token& token, std::string_view keyword) {
  return std::ranges::equal(token.text, keyword, {},
                            [](unsigned char letter) { return std::tolower(letter); });
}

std::optional<unsigned> parse_steps(std::string_view text) {
  unsigned steps = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), steps);
  return error == std::errc{} && end == text.end() ? std::optional{steps} : std::nullopt;
}

class Parser {
 public:
  Parser(const schemas::Schema& schema, std::string_view text)
      : tokens_{text}, typist_{schema, text} {}

  Result<Filter> filter() {
    if (at_end()) return typist_.finish(typist_.truth(true, {}));
    TRY_ASSIGN(const Phrase whole, disjunction());
    if (!at_end()) return unexpected("an operator or the end of the filter");
    return typist_.finish(whole);
  }

 private:
  using Step = Result<Phrase> (Parser::*)();

  Result<Phrase> disjunction() { return series(Operator::kAny, "||", "or", &Parser::conjunction); }
  Result<Phrase> conjunction() { return series(Operator::kAll, "&&", "and", &Parser::negation); }

  Result<Phrase> series(Operator op, std::string_view symbol, std::string_view keyword, Step step) {
    std::vector<Phrase> operands;
    do {
      TRY_ASSIGN(operands.emplace_back(), (this->*step)());
    } while (tokens_.take_if(symbol) || take_keyword(keyword));
    return operands.size() == 1 ? operands.front() : typist_.logic(op, operands);
  }

  /// SQL's `not` covers a whole comparison, while C's `!` binds tightly.
  Result<Phrase> negation() {
    const std::size_t begin = tokens_.peek().range.begin;
    if (!take_keyword("not")) return comparison();
    TRY_ASSIGN(const Phrase operand, nested(&Parser::negation));
    return negate(begin, operand);
  }

  Result<Phrase> comparison() {
    TRY_ASSIGN(const Phrase left, arithmetic());
    TRY_ASSIGN(const Phrase whole, test_of(left));
    return typist_.at_every_step(whole);
  }

  /// Gives `left` itself if no test follows.
  Result<Phrase> test_of(Phrase left) {
    for (const auto& [symbol, meaning] : kComparisons) {
      if (tokens_.take_if(symbol)) return compared_with_next(meaning, left);
    }
    const bool is_negated = take_keyword("not");
    TRY_ASSIGN(const Phrase test, worded_test_of(left));
    if (!is_negated) return test;
    if (test.node == left.node) return unexpected("'in', 'between', 'like', 'under' or 'matches'");
    return negate(test.range.begin, test);
  }

  Result<Phrase> worded_test_of(Phrase left) {
    if (take_keyword("in")) return membership(left);
    if (take_keyword("between")) return interval(left);
    for (const auto& [keyword, op] : kPatternTests) {
      if (!take_keyword(keyword)) continue;
      TRY_ASSIGN(const Phrase literal, primary());
      return typist_.pattern(op, left, literal);
    }
    return left;
  }

  Result<Phrase> membership(Phrase value) {
    TRY(expect("("));
    std::vector<Phrase> choices;
    do {
      TRY_ASSIGN(choices.emplace_back(), compared_with_next(kEqual, value));
    } while (tokens_.take_if(","));
    TRY(expect(")"));
    TRY_ASSIGN(const Phrase test, typist_.logic(Operator::kAny, choices));
    return typist_.written_at({value.range.begin, tokens_.taken_end()}, test);
  }

  Result<Phrase> interval(Phrase value) {
    TRY_ASSIGN(const Phrase low, compared_with_next(kAtLeast, value));
    if (!take_keyword("and") && !tokens_.take_if("&&")) return unexpected("'and'");
    TRY_ASSIGN(const Phrase high, compared_with_next(kAtMost, value));
    return typist_.logic(Operator::kAll, std::array{low, high});
  }

  Result<Phrase> compared_with_next(Comparison meaning, Phrase left) {
    const ndr::Type* outer = std::exchange(expected_, left.enumeration);
    TRY_ASSIGN(const Phrase right, arithmetic());
    expected_ = outer;
    return typist_.compare(meaning, left, right);
  }

  Result<Phrase> arithmetic(int tighter_than = 0) {
    TRY_ASSIGN(Phrase left, unary());
    while (true) {
      const auto* infix = std::ranges::find(kInfixes, tokens_.peek().text, &Infix::symbol);
      if (infix == kInfixes.end() || infix->tightness <= tighter_than) return left;
      tokens_.take();
      TRY_ASSIGN(const Phrase right, arithmetic(infix->tightness));
      TRY_ASSIGN(left, typist_.arithmetic(infix->op, std::array{left, right}));
    }
  }

  Result<Phrase> unary() {
    const Token sign = tokens_.peek();
    if (sign.text != "!" && sign.text != "-" && sign.text != "+" && sign.text != "~") {
      return primary();
    }
    tokens_.take();
    TRY_ASSIGN(const Phrase operand, nested(&Parser::unary));
    if (sign.text == "!") return negate(sign.range.begin, operand);
    if (sign.text == "~") {
      return typist_.arithmetic(Operator::kBitXor,
                                std::array{typist_.integer(-1, sign.range), operand});
    }
    return typist_.arithmetic(sign.text == "-" ? Operator::kSubtract : Operator::kAdd,
                              std::array{typist_.integer(0, sign.range), operand});
  }

  Result<Phrase> primary() {
    if (tokens_.peek().text == "(") return parenthesised();
    if (tokens_.peek().text == "::") return scoped({.range = tokens_.peek().range});
    switch (tokens_.peek().kind) {
      case Token::Kind::kNumber: return typist_.number(tokens_.take());
      case Token::Kind::kString: return typist_.text(tokens_.take());
      case Token::Kind::kWord: return named(tokens_.take());
      default: return unexpected("a field or a value");
    }
  }

  Result<Phrase> named(const Token& name) {
    if (tokens_.peek().text == "(") return call(name);
    if (is_keyword(name, "true")) return typist_.truth(true, name.range);
    if (is_keyword(name, "false")) return typist_.truth(false, name.range);
    if (tokens_.peek().text == "::") return scoped(name);
    if (starts_value(name.text)) return value(name);
    const bool is_prefix = (is_keyword(name, "this") && tokens_.take_if("->")) ||
                           (is_keyword(name, "input") && tokens_.take_if("."));
    if (!is_prefix) return typist_.constant(name, expected_);
    if (tokens_.peek().kind != Token::Kind::kWord) return unexpected("a field");
    return value(tokens_.take());
  }

  [[nodiscard]] bool starts_value(std::string_view name) const {
    return typist_.is_field(name) || typist_.is_life_cycle(name);
  }

  /// A field of the event, of its history, or of its order.
  Result<Phrase> value(const Token& first) {
    if (typist_.is_field(first.text) || !typist_.is_life_cycle(first.text)) {
      TRY_ASSIGN(const Phrase field, path(first));
      return tokens_.peek().text == "{" ? history(field) : field;
    }
    TRY(expect("."));
    if (tokens_.peek().kind != Token::Kind::kWord) return unexpected("a field");
    TRY_ASSIGN(const Phrase field, path(tokens_.take()));
    return typist_.of_order(field, {first.range.begin, field.range.end});
  }

  Result<Phrase> history(Phrase field) {
    TextRange range = tokens_.take().range;
    std::string inside;  // how `0..9` falls into tokens depends on its spaces
    for (bool was_digit = false;
         tokens_.peek().text == "." || tokens_.peek().kind == Token::Kind::kNumber;
         was_digit = inside.back() != '.') {
      if (was_digit && !tokens_.peek().text.starts_with('.')) break;
      inside += tokens_.take().text;
    }
    range.end = tokens_.peek().range.end;
    const std::size_t dots = inside.find("..");
    const auto first = parse_steps(std::string_view{inside}.substr(0, dots));
    const auto last = dots == std::string::npos ? first : parse_steps(inside.substr(dots + 2));
    if (!first || !last || *first > *last || !tokens_.take_if("}")) {
      return typist_.mistake(range, "history is written as in price{1} or price{0..9}");
    }
    return typist_.history(field, *first, *last, range.end);
  }

  Result<Phrase> scoped(Token name) {
    std::string whole{name.text};
    while (tokens_.take_if("::")) {
      if (tokens_.peek().kind != Token::Kind::kWord) return unexpected("a name");
      whole.append("::").append(tokens_.take().text);
    }
    return typist_.constant({Token::Kind::kWord, whole, {name.range.begin, tokens_.taken_end()}},
                            expected_);
  }

  Result<Phrase> path(const Token& first) {
    TRY_ASSIGN(Phrase phrase, typist_.field(first));
    while (true) {
      if (tokens_.take_if(".")) {
        if (tokens_.peek().kind != Token::Kind::kWord) return unexpected("a field");
        TRY_ASSIGN(phrase, typist_.member(phrase, tokens_.take()));
      } else if (tokens_.take_if("[")) {
        TRY_ASSIGN(const Phrase index, nested(&Parser::disjunction));
        TRY(expect("]"));
        TRY_ASSIGN(phrase, typist_.element(phrase, index, tokens_.taken_end()));
      } else {
        return phrase;
      }
    }
  }

  Result<Phrase> call(const Token& name) {
    if (is_keyword(name, "count")) return count(name);
    if (!is_keyword(name, "has") && !is_keyword(name, "abs") && !is_keyword(name, "changed")) {
      return typist_.mistake(
          name.range, fmt::format("there is no function {}; there are abs, changed, count and has",
                                  name.described()));
    }
    TRY_ASSIGN(Phrase argument, parenthesised());
    argument.range.begin = name.range.begin;
    if (is_keyword(name, "has")) return typist_.has(argument);
    if (is_keyword(name, "changed")) return typist_.changed(argument);
    return typist_.arithmetic(Operator::kAbs, std::array{argument});
  }

  Result<Phrase> count(const Token& name) {
    if (std::exchange(is_in_count_, true)) return typist_.mistake(name.range, "counts do not nest");
    tokens_.take();
    TRY_ASSIGN(const Phrase condition, nested(&Parser::disjunction));
    is_in_count_ = false;
    if (!tokens_.take_if(",") || tokens_.peek().kind != Token::Kind::kNumber) {
      return unexpected("a comma and a duration, as in count(size > 9, 5s)");
    }
    const Token number = tokens_.take();
    std::string text{number.text};
    if (tokens_.peek().kind == Token::Kind::kWord) text += tokens_.take().text;
    const Result<Duration> window = parse_duration(text);
    if (!window) return typist_.mistake(number.range, window.error().message);
    TRY(expect(")"));
    return typist_.count(condition, *window, {name.range.begin, tokens_.taken_end()});
  }

  Result<Phrase> parenthesised() {
    const Token opening = tokens_.take();
    TRY_ASSIGN(Phrase inside, nested(&Parser::disjunction));
    TRY(expect(")"));
    inside.range = {opening.range.begin, tokens_.taken_end()};
    return inside;
  }

  /// Every recursion passes through here, so no filter can exhaust the stack.
  Result<Phrase> nested(Step step) {
    if (++depth_ > kMaxFilterDepth) return typist_.too_deep(tokens_.peek().range);
    Result<Phrase> phrase = (this->*step)();
    --depth_;
    return phrase;
  }

  Result<Phrase> negate(std::size_t begin, Phrase operand) {
    TRY_ASSIGN(const Phrase test, typist_.logic(Operator::kNot, std::array{operand}));
    return typist_.written_at({begin, operand.range.end}, test);
  }

  bool take_keyword(std::string_view keyword) {
    return is_keyword(tokens_.peek(), keyword) && tokens_.take_if(tokens_.peek().text);
  }

  Result<> expect(std::string_view symbol) {
    if (!tokens_.take_if(symbol)) return unexpected(fmt::format("'{}'", symbol));
    return {};
  }

  [[nodiscard]] bool at_end() const { return tokens_.peek().kind == Token::Kind::kEnd; }

  [[nodiscard]] Failure unexpected(std::string_view wanted) const {
    const Token& found = tokens_.peek();
    const bool is_curly = found.text == "“" || found.text == "‘" || found.text == "„";
    return typist_.mistake(found.range,
                           fmt::format("expected {}, found {}{}", wanted, found.described(),
                                       is_curly ? "; use straight quotes" : ""));
  }

  schemas::Tokens tokens_;
  Typist typist_;
  unsigned depth_ = 0;
  bool is_in_count_ = false;
  const ndr::Type* expected_ = nullptr;  ///< the enum on the left of the comparison being read
};

}  // namespace

Result<Filter> parse(const schemas::Schema& schema, std::string_view text) {
  if (text.size() > kMaxFilterLength) {
    return fail("the filter is {} bytes long, and the limit is {}", text.size(), kMaxFilterLength);
  }
  return Parser{schema, text}.filter();
}

}  // namespace penstock::matcher
