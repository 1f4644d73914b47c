#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "matcher/transform/syntax/literals.h"
#include "matcher/transform/syntax/parser.h"

namespace penstock::transform {
namespace {

/// With the zeros that fill their gaps. Each is an instruction, so no more could be compiled.
constexpr std::size_t kMaxFirstValues = 8192;

/// The types of one word. The fixed widths may also be spelt as in IDL, without `_t`.
constexpr std::array<std::pair<std::string_view, Type>, 14> kNamedTypes{{
    {"bool", kBool},
    {"_Bool", kBool},
    {"float", kFloat},
    {"double", kDouble},
    {"string", kString},
    {"size_t", kUnsignedLong},
    {"int8_t", kChar},
    {"int16_t", integer_type(2, true)},
    {"int32_t", kInt},
    {"int64_t", kLong},
    {"uint8_t", integer_type(1, false)},
    {"uint16_t", integer_type(2, false)},
    {"uint32_t", integer_type(4, false)},
    {"uint64_t", kUnsignedLong},
}};

constexpr std::array<std::string_view, 6> kIntegerWords{"char", "short",  "int",
                                                        "long", "signed", "unsigned"};
constexpr std::array<std::string_view, 17> kReservedWords{
    "break", "case",  "continue", "default", "do",     "else",   "emit", "false", "for",
    "if",    "input", "output",   "return",  "sizeof", "switch", "true", "while"};

std::optional<Type> type_named(std::string_view word) {
  for (const auto& [name, type] : kNamedTypes) {
    const bool is_short_for = type.kind == Type::Kind::kInteger && name != "size_t" &&
                              name.substr(0, name.size() - 2) == word;
    if (name == word || is_short_for) return type;
  }
  return std::nullopt;
}

std::size_t element_count(std::span<const std::uint32_t> dimensions) {
  return std::accumulate(dimensions.begin(), dimensions.end(), std::size_t{1}, std::multiplies{});
}

}  // namespace

bool Parser::is_type_word(const Token& token) const {
  return token.text == "decimal" || token.text == "const" || type_named(token.text) ||
         std::ranges::count(kIntegerWords, token.text) != 0;
}

/// `state` and `param` are good names for variables too, so what follows them decides.
bool Parser::starts_declaration() const {
  const std::string_view word = tokens_.peek().text;
  if (word == "state" || word == "param") return after_next().kind == Token::Kind::kWord;
  return word == "static" || is_type_word(tokens_.peek());
}

Result<Type> Parser::type_name() {
  tokens_.take_if("const");
  if (tokens_.take_if("decimal")) return decimal_places();
  if (const std::optional<Type> named = type_named(tokens_.peek().text)) {
    tokens_.take();
    return *named;
  }
  const std::size_t start = tokens_.peek().range.begin;
  std::vector<std::string_view> words;
  while (std::ranges::count(kIntegerWords, tokens_.peek().text) != 0) {
    words.push_back(tokens_.take().text);
  }
  if (words.empty()) return unexpected("a type");
  const auto count = [&](std::string_view word) { return std::ranges::count(words, word); };
  const bool is_long = count("long") != 0;
  if (count("char") + count("short") + (is_long ? 1 : 0) > 1 || count("long") > 2 ||
      count("int") + count("char") > 1 || count("signed") + count("unsigned") > 1 ||
      tokens_.take_if("double")) {
    return typist_.mistake({start, tokens_.taken_end()}, "there is no such type");
  }
  const std::size_t size = count("char") != 0 ? 1 : count("short") != 0 ? 2 : is_long ? 8 : 4;
  return integer_type(size, count("unsigned") == 0);
}

Result<Type> Parser::decimal_places() {
  if (!tokens_.take_if("(")) return unexpected("its places, as in decimal(4)");
  const Token number = tokens_.take();
  const Result<Node> places = number_literal(number.text);
  if (!places || !places->type.is_integral() || places->integer > ndr::kMaxDecimals) {
    return typist_.mistake(number.range,
                           fmt::format("a decimal has 0 to {} places", ndr::kMaxDecimals));
  }
  TRY(expect(")"));
  return decimal_type(static_cast<unsigned>(places->integer));
}

Result<Scopes::Specifiers> Parser::specifiers() {
  using enum Scopes::Specifiers::Life;
  Scopes::Specifiers found;
  for (const auto& [word, life] :
       {std::pair{"state", kState}, {"static", kStatic}, {"param", kParameter}}) {
    if (found.life == kLocal && tokens_.take_if(word)) found.life = life;
  }
  found.is_const = tokens_.take_if("const");
  const bool begins_with_char = tokens_.peek().text == "char";
  TRY_ASSIGN(found.type, type_name());
  found.is_letter = begins_with_char && found.type == kChar;
  found.is_const = tokens_.take_if("const") || found.is_const;
  return found;
}

Result<NodeId> Parser::declaration() {
  Node all{.op = Op::kBlock, .range = tokens_.peek().range};
  TRY_ASSIGN(const Scopes::Specifiers common, specifiers());
  do {
    TRY_ASSIGN(Scopes::Declarator each, declarator(common.type));
    TRY_ASSIGN(const std::optional<NodeId> start, scopes_.declare(common, std::move(each)));
    if (start) all.operands.push_back(*start);
  } while (tokens_.take_if(","));
  return typist_.add(std::move(all));
}

Result<Scopes::Declarator> Parser::declarator(Type type) {
  const Token name = tokens_.peek();
  if (name.kind != Token::Kind::kWord || is_type_word(name) ||
      std::ranges::count(kReservedWords, name.text) != 0) {
    return unexpected("a name");
  }
  Scopes::Declarator found{tokens_.take()};
  if (tokens_.peek().text == "(") {
    return typist_.mistake(name.range, "a transform is one block, and defines no functions");
  }
  std::vector<std::uint32_t>& dimensions = found.dimensions;
  for (Int128 elements = 1; tokens_.take_if("[");) {
    const bool is_counted = dimensions.empty() && tokens_.peek().text == "]";
    TRY_ASSIGN(const Int128 count, is_counted ? Result<Int128>{1} : constant_integer());
    elements *= count;
    if (count < 1 || elements > kMaxLocalBytes || dimensions.size() == kMaxDimensions) {
      return typist_.mistake({name.range.begin, tokens_.taken_end()},
                             fmt::format("an array has 1 to {} elements, in up to {} dimensions",
                                         kMaxLocalBytes, kMaxDimensions));
    }
    dimensions.push_back(is_counted ? 0 : static_cast<std::uint32_t>(count));
    TRY(expect("]"));
  }
  if (tokens_.take_if("=")) TRY(first_values(type, 0, found));
  if (dimensions.empty() || dimensions.front() != 0) return found;
  if (found.values.empty()) return typist_.mistake(name.range, "the array needs a size, or values");
  const std::size_t row = element_count(std::span{dimensions}.subspan(1));
  dimensions.front() = (found.values.size() + row - 1) / row;
  return found;
}

/// Those of what `depth` indices leave. A first dimension of 0 is still being counted.
Result<> Parser::first_values(Type type, std::size_t depth, Scopes::Declarator& declarator) {
  const std::span<const std::uint32_t> rest = std::span{declarator.dimensions}.subspan(depth);
  std::vector<NodeId>& values = declarator.values;
  if (rest.empty()) {
    TRY_ASSIGN(const NodeId value, assignment());
    TRY_ASSIGN(values.emplace_back(), typist_.convert(value, type));
    return {};
  }
  const TextRange start = tokens_.peek().range;
  const std::size_t before = values.size();
  if (type == kChar && rest.size() == 1 && tokens_.peek().text.starts_with('"')) {
    TRY_ASSIGN(const NodeId text, literal());
    std::string letters = typist_[text].text;
    if (letters.size() != rest.front() || letters.empty()) letters += '\0';
    for (const char letter : letters) {
      TRY_ASSIGN(values.emplace_back(),
                 typist_.constant(integer_constant(static_cast<signed char>(letter), type), start));
    }
  } else {
    TRY(listed_values(type, depth, declarator));
  }
  if (rest.front() == 0 || values.size() - before <= element_count(rest)) return {};
  return typist_.mistake(start, "there are more values here than the array holds");
}

Result<> Parser::listed_values(Type type, std::size_t depth, Scopes::Declarator& declarator) {
  const std::span<const std::uint32_t> row = std::span{declarator.dimensions}.subspan(depth + 1);
  TRY(expect("{"));
  while (tokens_.peek().text != "}") {
    const std::string_view next = tokens_.peek().text;
    const bool is_row = !row.empty() && (next == "{" || (type == kChar && next.starts_with('"')));
    if (is_row) TRY(pad_with_zeros(type, element_count(row), declarator));
    const std::size_t before = declarator.values.size();
    TRY(first_values(type, is_row ? depth + 1 : declarator.dimensions.size(), declarator));
    if (declarator.values.size() == before) TRY(pad_with_zeros(type, 0, declarator));
    if (!tokens_.take_if(",")) break;
    if (is_row && tokens_.peek().text != "}")
      TRY(pad_with_zeros(type, element_count(row), declarator));
  }
  return expect("}");
}

/// Up to a multiple of that many values. For 0, it adds just one.
Result<> Parser::pad_with_zeros(Type type, std::size_t multiple, Scopes::Declarator& declarator) {
  std::vector<NodeId>& values = declarator.values;
  const std::size_t count = multiple == 0 ? 1 : (multiple - values.size() % multiple) % multiple;
  first_values_ += count;
  if (first_values_ > kMaxFirstValues) {
    return typist_.mistake(
        tokens_.peek().range,
        fmt::format("the lists of values leave more than {} gaps", kMaxFirstValues));
  }
  TRY_ASSIGN(const NodeId zero, typist_.constant({.type = type}, declarator.name.range));
  values.insert(values.end(), count, zero);
  return {};
}

Result<Int128> Parser::constant_integer() {
  TRY_ASSIGN(const NodeId id, nested(&Parser::conditional));
  const Node& node = typist_[id];
  if (node.op == Op::kConstant && node.type.is_integral() && !node.is_parameter)
    return node.integer;
  return typist_.mistake(node.range, "expected a constant integer");
}

}  // namespace penstock::transform
