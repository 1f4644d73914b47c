#pragma once

#include <string>
#include <string_view>

#include "schemas/idl/text/source.h"
#include "schemas/tokens.h"

namespace penstock::idl {

using schemas::Token;

struct Name {
  std::string text;
  Place place;
};

/// A position among the tokens of a source. A copy reads on from there by itself.
class Cursor {
 public:
  explicit Cursor(const Source& source) : source_{&source}, tokens_{source.text()} {}

  [[nodiscard]] const Token& peek() const { return tokens_.peek(); }
  [[nodiscard]] bool at(std::string_view text) const { return peek().text == text; }
  [[nodiscard]] bool at_end() const { return peek().kind == Token::Kind::kEnd; }
  /// The token after the next.
  [[nodiscard]] Token peek_second() const;
  /// The blanks and comments between the last token and the next.
  [[nodiscard]] std::string_view gap() const;

  Token take() { return tokens_.take(); }
  bool take_if(std::string_view text) { return tokens_.take_if(text); }
  Result<> expect(std::string_view text);
  /// Takes `>`, or half of the `>>` that closes two lists at once.
  Result<> close_angle();
  /// Without the underscore that lets a keyword be a name.
  Result<Name> name(std::string_view what);
  /// As in `a`, `a::b` or `::a::b`.
  Result<Name> scoped_name(std::string_view what);
  /// Goes on to the first of the symbols `ends` that is outside all brackets.
  Result<> skip_to(std::string_view ends);

  /// Of the next token.
  [[nodiscard]] Place place() const { return source_->place(peek().range); }
  /// Of all that was taken since the copy `start` was made.
  [[nodiscard]] Place since(const Cursor& start) const;
  [[nodiscard]] Failure unexpected(std::string_view wanted) const;

 private:
  const Source* source_;
  schemas::Tokens tokens_;
  bool has_half_angle_ = false;
};

}  // namespace penstock::idl
