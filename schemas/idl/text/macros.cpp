#include "schemas/idl/text/macros.h"

#include <algorithm>
#include <cctype>

#include "schemas/idl/idl.h"

namespace penstock::idl {
namespace {

constexpr std::string_view kBlanks = " \t\n\v\f";
constexpr std::size_t kMaxParameters = 32;

bool in_identifier(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

/// An apostrophe in a skipped line opens nothing beyond that line.
std::size_t quotation_length(std::string_view text) {
  std::size_t at = 1;
  for (; at < text.size() && text[at] != '\n'; at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == text[0]) return at + 1;
  }
  return at;
}

std::string_view take_piece(std::string_view& text) {
  const std::string_view piece = first_piece(text);
  text.remove_prefix(piece.size());
  return piece;
}

std::string_view after_blanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(kBlanks), text.size()));
}

Result<std::vector<std::string>> take_parameters(std::string_view& text) {
  std::vector<std::string> names;
  if (const std::string_view rest = after_blanks(text.substr(1)); rest.starts_with(')')) {
    text = rest.substr(1);
    return names;
  }
  while (take_piece(text) != ")") {
    text = after_blanks(text);
    names.emplace_back(take_piece(text));
    text = after_blanks(text);
    if (!is_word(names.back()) || !(text.starts_with(',') || text.starts_with(')')) ||
        names.size() > kMaxParameters) {
      return fail("a macro's parameters are up to {} names between commas", kMaxParameters);
    }
  }
  return names;
}

}  // namespace

std::string_view first_piece(std::string_view text) {
  if (text.empty()) return text;
  if (text.starts_with("//")) return text.substr(0, text.find('\n'));
  if (text.starts_with("/*")) {
    return text.substr(0, std::min(text.find("*/", 2), text.size()) + 2);
  }
  if (text[0] == '"' || text[0] == '\'') return text.substr(0, quotation_length(text));
  const auto length = std::ranges::find_if_not(text, in_identifier) - text.begin();
  return text.substr(0, std::max<std::size_t>(length, 1));
}

bool is_word(std::string_view piece) {
  return !piece.empty() && in_identifier(piece[0]) && (piece[0] < '0' || piece[0] > '9');
}

bool is_comment(std::string_view piece) {
  return piece.starts_with("//") || piece.starts_with("/*");
}

std::string_view trimmed(std::string_view text) {
  text = after_blanks(text);
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

Result<> ScanBudget::spend(std::size_t bytes) {
  spent_ += bytes;
  if (spent_ <= kMaxScannedSize) return {};
  return fail("includes and macros expand to more than {} MiB", kMaxScannedSize >> 20);
}

Result<> Macros::define(std::string_view definition) {
  const std::string_view name = take_piece(definition);
  if (!is_word(name)) return fail("#define needs a name");
  Macro macro;
  if (definition.starts_with('(')) {
    TRY_ASSIGN(macro.parameters, take_parameters(definition));
  }
  macro.body = trimmed(definition);
  macros_[std::string{name}] = std::move(macro);
  return {};
}

Result<> Macros::expand_first(std::string_view& text, std::string& out) {
  const std::string_view piece = take_piece(text);
  const auto found = macros_.find(piece);
  if (found == macros_.end() || found->second.is_expanding ||
      (found->second.parameters && !after_blanks(text).starts_with('('))) {
    out += piece;
    return {};
  }
  Macro& macro = found->second;
  Arguments arguments;
  if (macro.parameters) {
    TRY_ASSIGN(arguments, take_arguments(text));
    if (macro.parameters->empty() && arguments == Arguments{""}) arguments.clear();
    if (arguments.size() != macro.parameters->size()) {
      return fail("{} takes {} arguments, not {}", piece, macro.parameters->size(),
                  arguments.size());
    }
  }
  TRY_ASSIGN(const std::string body, substituted(macro, arguments));
  macro.is_expanding = true;
  TRY(expand_all(body, out));
  macro.is_expanding = false;
  return {};
}

Result<> Macros::expand_all(std::string_view text, std::string& out) {
  if (++depth_ > kMaxNesting) return fail("macros nest at most {} deep", kMaxNesting);
  TRY(budget_.spend(text.size() + 1));
  while (!text.empty()) TRY(expand_first(text, out));
  --depth_;
  return {};
}

Result<Macros::Arguments> Macros::take_arguments(std::string_view& text) {
  text = after_blanks(text).substr(1);
  Arguments arguments(1);
  for (std::size_t open = 1; !text.empty() && arguments.size() <= kMaxParameters;) {
    const std::string_view piece = take_piece(text);
    if (piece == "(") ++open;
    if (piece == ")" && --open == 0) return arguments;
    if (piece == "," && open == 1) {
      arguments.emplace_back();
    } else {
      arguments.back() += is_comment(piece) ? " " : piece;
    }
  }
  return fail("a macro's arguments need a ')'");
}

/// An argument is expanded first, unless `##` joins it to its neighbour.
Result<std::string> Macros::substituted(const Macro& macro, const Arguments& arguments) {
  std::string out;
  bool is_joined = false;
  TRY(budget_.spend(macro.body.size()));
  for (std::string_view rest = macro.body; !rest.empty();) {
    const std::string_view piece = take_piece(rest);
    const bool joins = !trimmed(piece).empty() && after_blanks(rest).starts_with("##");
    if (joins) rest = after_blanks(after_blanks(rest).substr(2));
    std::size_t index = 0;
    while (index < arguments.size() && (*macro.parameters)[index] != piece) ++index;
    if (index == arguments.size()) {
      out += piece;
    } else if (joins || is_joined) {
      TRY(budget_.spend(arguments[index].size()));
      out += trimmed(arguments[index]);
    } else {
      TRY(expand_all(arguments[index], out));
    }
    is_joined = joins;
  }
  return out;
}

}  // namespace penstock::idl
