#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace penstock {

/// A stretch of a source text, in bytes.
struct TextRange {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// Where an offset lies in a text. Both count from 1, and columns count characters.
struct TextPosition {
  std::size_t line = 1;
  std::size_t column = 1;
};

TextPosition position_of(std::string_view source, std::size_t offset);

/// Two indented lines: the source around `range`, and a caret under it.
std::string underline(std::string_view source, TextRange range);

/// The known word that needs the fewest edits to become `word`, however many that is.
std::string_view nearest(std::string_view word, std::span<const std::string_view> known);

/// "; did you mean 'x'?" if a known word is close to `word`, and otherwise nothing.
std::string did_you_mean(std::string_view word, std::span<const std::string_view> known);

}  // namespace penstock
