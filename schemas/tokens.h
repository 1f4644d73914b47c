#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/diagnostic.h"

namespace penstock::schemas {

struct Token {
  enum class Kind {
    kEnd,
    kWord,
    kNumber,  ///< starts with a digit; whoever uses it checks the rest
    kString,  ///< in either kind of quote
    kSymbol,
    kUnclosed,  ///< a string or comment that never ends
  };

  Kind kind = Kind::kEnd;
  std::string_view text;
  TextRange range;

  /// The contents of a string, with quotes and backslashes unescaped.
  [[nodiscard]] std::string unquoted() const;
  /// The token as an error message names it.
  [[nodiscard]] std::string described() const;
};

/// Splits C-like text into tokens. The text must outlive them.
class Tokens {
 public:
  enum class Dialect {
    kExpressions,  ///< IDL and filters, with SQL's `<>` and doubled quotes, and times of day
    kStatements,   ///< transforms, with `+=`, `++` and `?:`
  };

  explicit Tokens(std::string_view source, Dialect dialect = Dialect::kExpressions)
      : source_{source}, is_c_{dialect == Dialect::kStatements} {
    take();
  }

  [[nodiscard]] const Token& peek() const { return next_; }
  Token take();
  /// Takes the next token if it is this word or symbol.
  bool take_if(std::string_view text);
  /// Where the last token taken ends.
  [[nodiscard]] std::size_t taken_end() const { return taken_end_; }

 private:
  void skip_blanks();
  Token::Kind scan();
  Token::Kind scan_string();

  std::string_view source_;
  bool is_c_;
  std::size_t at_ = 0;
  std::size_t taken_end_ = 0;
  Token next_;
};

/// Takes what follows a backslash, as C reads it. Nothing if C has no such escape.
std::optional<char> take_escape(std::string_view& text);

}  // namespace penstock::schemas
