#include "matcher/language/parser.h"

#include <algorithm>
#include <array>
#include <cctype>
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
    if (!take_keyword("not")) return comparison();
    TRY_ASSIGN(const Phrase operand, nested(&Parser::negation));
    return negate(operand);
  }

  Result<Phrase> comparison() {
    TRY_ASSIGN(const Phrase left, arithmetic());
    for (const auto& [symbol, meaning] : kComparisons) {
      if (tokens_.take_if(symbol)) return compared_with_next(meaning, left);
    }
    const bool is_negated = take_keyword("not");
    Result<Phrase> test = left;
    if (take_keyword("in")) {
      test = membership(left);
    } else if (take_keyword("between")) {
      test = interval(left);
    } else if (is_negated) {
      return unexpected("'in' or 'between'");
    }
    return test && is_negated ? negate(*test) : test;
  }

  Result<Phrase> membership(Phrase value) {
    TRY(expect("("));
    std::vector<Phrase> choices;
    do {
      TRY_ASSIGN(choices.emplace_back(), compared_with_next(kEqual, value));
    } while (tokens_.take_if(","));
    TRY(expect(")"));
    return typist_.logic(Operator::kAny, choices);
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
    if (sign.text == "!") return negate(operand);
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
    if (typist_.is_field(name.text)) return path(name);
    const bool is_prefix = (is_keyword(name, "this") && tokens_.take_if("->")) ||
                           (is_keyword(name, "input") && tokens_.take_if("."));
    if (!is_prefix) return typist_.constant(name, expected_);
    if (tokens_.peek().kind != Token::Kind::kWord) return unexpected("a field");
    return path(tokens_.take());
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
    if (!is_keyword(name, "has") && !is_keyword(name, "abs")) {
      return typist_.mistake(
          name.range,
          fmt::format("there is no function {}; there are abs and has", name.described()));
    }
    TRY_ASSIGN(Phrase argument, parenthesised());
    argument.range.begin = name.range.begin;
    if (is_keyword(name, "has")) return typist_.has(argument);
    return typist_.arithmetic(Operator::kAbs, std::array{argument});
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

  Result<Phrase> negate(Phrase operand) {
    return typist_.logic(Operator::kNot, std::array{operand});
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
