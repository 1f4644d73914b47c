#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace penstock {

enum class Encoding { kUtf8, kUtf16Little, kUtf16Big };

/// Judges by the first two bytes. Our files start with an ASCII character, so its zero byte tells
/// UTF-16 that has no mark.
Encoding encoding_of(std::string_view file);

/// A text file as UTF-8 with no byte order mark and LF line ends, whichever editor saved it.
Result<std::string> to_plain_utf8(std::string_view file, std::string_view file_name);
/// The same for IDL or C, where older files have Latin-1 in their comments.
Result<std::string> source_to_utf8(std::string_view file, std::string_view file_name);

/// Whether a byte of UTF-8 is not the first of its character.
constexpr bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

}  // namespace penstock
