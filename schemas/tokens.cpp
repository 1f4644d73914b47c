#include "schemas/tokens.h"

#include <fmt/core.h>
#include <charconv>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/encoding.h"

namespace penstock::schemas {
namespace {

constexpr std::array<std::string_view, 11> kPairs{"==", "!=", "<>", "<=", ">=", "&&",
                                                  "||", "<<", ">>", "->", "::"};
constexpr std::array<std::string_view, 12> kAssignments{
    "<<=", ">>=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "++", "--"};
// Text pasted from a document or saved on Windows brings these with it.
constexpr std::array<std::string_view, 2> kInvisible{"\xEF\xBB\xBF", "\xC2\xA0"};
constexpr std::size_t kMaxDescribed = 40;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// A number runs on through the colons of a time of day and the sign of an exponent.
std::size_t number_length(std::string_view text, bool may_be_time) {
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  std::size_t length = 1;
  for (; length < text.size(); ++length) {
    const char letter = text[length];
    const bool before_digit = length + 1 < text.size() && is_digit(text[length + 1]);
    const bool is_sign = (letter == '-' || letter == '+') && !is_hex &&
                         (text[length - 1] == 'e' || text[length - 1] == 'E');
    const bool joins = before_digit && (is_sign || (letter == ':' && may_be_time));
    if (!in_word(letter) && letter != '.' && !joins) break;
  }
  return length;
}

}  // namespace

std::string Token::unquoted() const {
  const char quote = text.front();
  const std::string_view inside = text.substr(1, text.size() - 2);
  std::string result;
  for (std::size_t i = 0; i < inside.size(); ++i) {
    const char following = i + 1 < inside.size() ? inside[i + 1] : '\0';
    const bool escapes =
        inside[i] == '\\' && (following == '\\' || following == '"' || following == '\'');
    if (escapes || inside[i] == quote) ++i;
    result += inside[i];
  }
  return result;
}

std::string Token::described() const {
  if (kind == Kind::kEnd) return "the end";
  if (kind == Kind::kUnclosed) {
    return text.starts_with('/') ? "a comment that is never closed"
                                 : "a quote that is never closed";
  }
  if (std::iscntrl(static_cast<unsigned char>(text.front())) != 0) {
    return fmt::format("the control character {:#04x}", static_cast<unsigned>(text.front()));
  }
  if (text.size() > kMaxDescribed) return fmt::format("'{}...'", text.substr(0, kMaxDescribed));
  return kind == Kind::kString ? std::string{text} : fmt::format("'{}'", text);
}

Token Tokens::take() {
  const Token taken = next_;
  taken_end_ = taken.range.end;
  skip_blanks();
  const std::size_t begin = at_;
  const Token::Kind kind = scan();
  next_ = {.kind = kind, .text = source_.substr(begin, at_ - begin), .range = {begin, at_}};
  return taken;
}

bool Tokens::take_if(std::string_view text) {
  if (next_.text != text) return false;
  take();
  return true;
}

void Tokens::skip_blanks() {
  while (at_ < source_.size()) {
    const std::string_view rest = source_.substr(at_);
    const auto* invisible =
        std::ranges::find_if(kInvisible, [&](auto each) { return rest.starts_with(each); });
    if (std::isspace(static_cast<unsigned char>(rest.front())) != 0) {
      ++at_;
    } else if (invisible != kInvisible.end()) {
      at_ += invisible->size();
    } else if (rest.starts_with("//")) {
      at_ += std::min(rest.find('\n'), rest.size());
    } else if (rest.starts_with("/*") && rest.find("*/", 2) != std::string_view::npos) {
      at_ += rest.find("*/", 2) + 2;
    } else {
      return;
    }
  }
}

Token::Kind Tokens::scan() {
  const std::string_view rest = source_.substr(at_);
  if (rest.empty()) return Token::Kind::kEnd;
  if (rest[0] == '"' || rest[0] == '\'') return scan_string();
  if (is_digit(rest[0]) || (rest.size() > 1 && rest[0] == '.' && is_digit(rest[1]))) {
    at_ += number_length(rest, !is_c_);
    return Token::Kind::kNumber;
  }
  if (in_word(rest[0])) {
    while (at_ < source_.size() && in_word(source_[at_])) ++at_;
    return Token::Kind::kWord;
  }
  if (rest.starts_with("/*")) {
    at_ = source_.size();
    return Token::Kind::kUnclosed;
  }
  for (const std::string_view symbol : kAssignments) {
    if (!is_c_ || !rest.starts_with(symbol)) continue;
    at_ += symbol.size();
    return Token::Kind::kSymbol;
  }
  at_ += std::ranges::find(kPairs, rest.substr(0, 2)) == kPairs.end() ? 1 : 2;
  while (at_ < source_.size() && continues_character(source_[at_])) ++at_;
  return Token::Kind::kSymbol;
}

Token::Kind Tokens::scan_string() {
  const char quote = source_[at_++];
  while (at_ < source_.size()) {
    const char letter = source_[at_++];
    const bool doubled = !is_c_ && letter == quote && at_ < source_.size() && source_[at_] == quote;
    if (doubled || (letter == '\\' && at_ < source_.size())) {
      ++at_;
    } else if (letter == quote) {
      return Token::Kind::kString;
    } else if (letter == '\n' && is_c_) {
      break;
    }
  }
  return Token::Kind::kUnclosed;
}

std::optional<char> take_escape(std::string_view& text) {
  constexpr std::string_view kLetters = "ntvbrfa\\?'\"";
  constexpr std::string_view kMeanings = "\n\t\v\b\r\f\a\\?'\"";
  if (const std::size_t index = kLetters.find(text[0]); index != std::string_view::npos) {
    text.remove_prefix(1);
    return kMeanings[index];
  }
  const bool is_hex = text[0] == 'x';
  const std::string_view digits = is_hex ? text.substr(1, 2) : text.substr(0, 3);
  std::uint8_t code = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), code, is_hex ? 16 : 8);
  if (error != std::errc{}) return std::nullopt;
  text.remove_prefix(end - text.begin());
  return static_cast<char>(code);
}

}  // namespace penstock::schemas
