#include "schemas/idl/syntax/cursor.h"

#include <utility>

#include "schemas/ndr/format.h"

namespace penstock::idl {
namespace {

bool is_one_of(const Token& token, std::string_view symbols) {
  return token.text.size() == 1 && symbols.find(token.text[0]) != std::string_view::npos;
}

Failure too_long(Place name) {
  return name.mistake(fmt::format("a name has at most {} characters", ndr::kMaxNameSize));
}

}  // namespace

Token Cursor::peek_second() const {
  schemas::Tokens ahead = tokens_;
  ahead.take();
  return ahead.peek();
}

std::string_view Cursor::gap() const {
  const std::size_t begin = tokens_.taken_end();
  return std::string_view{source_->text()}.substr(begin, peek().range.begin - begin);
}

Result<> Cursor::expect(std::string_view text) {
  if (!take_if(text)) return unexpected(fmt::format("'{}'", text));
  return {};
}

Result<> Cursor::close_angle() {
  if (!at(">>")) return expect(">");
  if (std::exchange(has_half_angle_, !has_half_angle_)) take();
  return {};
}

Result<Name> Cursor::name(std::string_view what) {
  if (peek().kind != Token::Kind::kWord) return unexpected(what);
  const Place where = place();
  std::string_view text = take().text;
  if (text.size() > ndr::kMaxNameSize) return too_long(where);
  if (text.size() > 1 && text[0] == '_' && text[1] > '9') text.remove_prefix(1);
  return Name{std::string{text}, where};
}

Result<Name> Cursor::scoped_name(std::string_view what) {
  const Cursor start = *this;
  std::string text = take_if("::") ? "::" : "";
  while (true) {
    TRY_ASSIGN(const Name part, name(what));
    text += part.text;
    if (text.size() > ndr::kMaxNameSize + 2) return too_long(since(start));
    if (!take_if("::")) return Name{text, since(start)};
    text += "::";
  }
}

Result<> Cursor::skip_to(std::string_view ends) {
  for (std::size_t open = 0; open > 0 || !is_one_of(peek(), ends); take()) {
    const bool closes = is_one_of(peek(), ")]}");
    if (at_end() || peek().kind == Token::Kind::kUnclosed || (closes && open == 0)) {
      return unexpected(open > 0 ? "a closing bracket" : fmt::format("'{}'", ends.back()));
    }
    if (closes) --open;
    if (is_one_of(peek(), "([{")) ++open;
  }
  return {};
}

Place Cursor::since(const Cursor& start) const {
  return source_->place({start.peek().range.begin, tokens_.taken_end()});
}

Failure Cursor::unexpected(std::string_view wanted) const {
  return place().mistake(fmt::format("expected {}, found {}", wanted, peek().described()));
}

}  // namespace penstock::idl
