#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace penstock::idl {

/// The comment, quotation, word, number or single character that `text` starts with.
std::string_view first_piece(std::string_view text);

bool is_word(std::string_view piece);
bool is_comment(std::string_view piece);
std::string_view trimmed(std::string_view text);

/// Counts the bytes that have been read against `kMaxScannedSize`.
class ScanBudget {
 public:
  Result<> spend(std::size_t bytes);

 private:
  std::size_t spent_ = 0;
};

/// What `#define` has said so far. Errors have no place: the caller knows it.
class Macros {
 public:
  explicit Macros(ScanBudget& budget) : budget_{budget} {}

  /// Takes what follows `#define`.
  Result<> define(std::string_view definition);
  void undefine(std::string_view name) { macros_.erase(std::string{name}); }
  [[nodiscard]] bool has(std::string_view name) const { return macros_.contains(name); }

  /// Takes the first piece off `text`, with its arguments if it is a macro that has some, and
  /// appends what it stands for.
  Result<> expand_first(std::string_view& text, std::string& out);

 private:
  struct Macro {
    std::optional<std::vector<std::string>> parameters;
    std::string body;
    bool is_expanding = false;  ///< inside its own expansion, its name is an ordinary word
  };

  using Arguments = std::vector<std::string>;

  Result<> expand_all(std::string_view text, std::string& out);
  static Result<Arguments> take_arguments(std::string_view& text);
  Result<std::string> substituted(const Macro& macro, const Arguments& arguments);

  ScanBudget& budget_;
  std::map<std::string, Macro, std::less<>> macros_;
  std::size_t depth_ = 0;
};

}  // namespace penstock::idl
