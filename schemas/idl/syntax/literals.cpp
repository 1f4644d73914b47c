#include "schemas/idl/syntax/literals.h"

#include <charconv>

#include "schemas/tokens.h"

namespace penstock::idl {
namespace {

constexpr std::size_t kMaxStringSize = 4096;

bool reads_whole(std::string_view text, auto& value, auto... base) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base...);
  return error == std::errc{} && end == text.end();
}

std::string_view without_suffix(std::string_view text, std::string_view letters) {
  return text.substr(0, text.find_last_not_of(letters) + 1);
}

Result<> append_unescaped(std::string_view quoted, Place place, std::string& out) {
  for (std::string_view rest = quoted.substr(1, quoted.size() - 2); !rest.empty();) {
    std::optional<char> letter = rest[0];
    rest.remove_prefix(1);
    if (letter == quoted[0]) continue;  // where two quotations touch
    if (letter == '\n') return place.mistake("this quote is not closed on its line");
    if (letter == '\\') letter = schemas::take_escape(rest);
    if (!letter) return place.mistake("unknown escape sequence");
    out += *letter;
  }
  if (out.size() <= kMaxStringSize) return {};
  return place.mistake(fmt::format("a string has at most {} bytes", kMaxStringSize));
}

}  // namespace

Result<Constant> read_number(Cursor& cursor) {
  const Place place = cursor.place();
  const std::string_view text = cursor.take().text;
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  if (!is_hex && text.find_first_of(".eEdD") != std::string_view::npos) {
    Constant value{.kind = Constant::Kind::kReal};
    if (reads_whole(without_suffix(text, "dDfF"), value.real)) return value;
    return place.mistake("this is not a number that a double can hold");
  }
  std::uint64_t value = 0;
  const std::string_view digits = without_suffix(text.substr(is_hex ? 2 : 0), "uUlL");
  const int other_base = text.starts_with('0') ? 8 : 10;
  if (reads_whole(digits, value, is_hex ? 16 : other_base)) return Constant{.integer = value};
  return place.mistake("this is not a number of up to 64 bits");
}

Result<Constant> read_quotation(Cursor& cursor) {
  const Place place = cursor.place();
  const bool is_character = cursor.peek().text.starts_with('\'');
  std::string text;
  do {
    TRY(append_unescaped(cursor.take().text, place, text));
  } while (!is_character && cursor.peek().kind == Token::Kind::kString &&
           cursor.peek().text.starts_with('"'));
  if (!is_character) return Constant{.kind = Constant::Kind::kString, .text = std::move(text)};
  if (text.size() != 1) return place.mistake("a character is one byte");
  return Constant{.kind = Constant::Kind::kCharacter,
                  .integer = static_cast<unsigned char>(text[0])};
}

}  // namespace penstock::idl
