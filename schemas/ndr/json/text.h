#pragma once

#include <optional>
#include <string>
#include <string_view>

/// Any bytes as JSON strings that are safe on a terminal, and back.
namespace penstock::ndr {

/// Appends a JSON string with every control character escaped. Text that is not UTF-8 is taken for
/// Latin-1.
void append_quoted(std::string& out, std::string_view text);

/// Whether the text is a word of ASCII that can do without quotes.
bool is_bare_word(std::string_view text);

/// The start of a user's text, escaped but not quoted, for an error message.
std::string excerpt(std::string_view text);

/// The bytes that are not UTF-8 and that `append_quoted` shows as this text, if there are any.
std::optional<std::string> as_latin1(std::string_view text);

}  // namespace penstock::ndr
