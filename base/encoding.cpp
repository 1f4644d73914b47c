#include "base/encoding.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/diagnostic.h"
#include "base/file_descriptor.h"

namespace penstock {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

const char* name_of(Encoding encoding) {
  if (encoding == Encoding::kUtf8) return "UTF-8";
  return encoding == Encoding::kUtf16Little ? "UTF-16LE" : "UTF-16BE";
}

Result<std::string> decode(std::string file, std::string_view file_name) {
  const char* encoding = name_of(encoding_of(file));
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    return fail("{}:1:1: cannot read {}: {}", file_name, encoding, errno_text());
  }
  std::string text(2 * file.size(), '\0');
  char* from = file.data();
  char* to = text.data();
  std::size_t unread = file.size();
  std::size_t room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  if (unread == 0) return text;
  const TextPosition at = position_of(text, text.size());
  return fail("{}:{}:{}: this is not {} text; save the file as UTF-8", file_name, at.line,
              at.column, encoding);
}

std::string with_plain_line_ends(std::string_view text) {
  std::string plain;
  char previous = '\0';
  for (const char letter : text) {
    if (letter != '\n' || previous != '\r') plain += letter == '\r' ? '\n' : letter;
    previous = letter;
  }
  return plain;
}

std::string from_latin1(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    if (byte >= 0x80) text += static_cast<char>(0xC0 | byte >> 6);
    text += static_cast<char>(byte >= 0x80 ? byte & 0xBF : byte);
  }
  return text;
}

}  // namespace

Encoding encoding_of(std::string_view file) {
  if (file.size() < 2) return Encoding::kUtf8;
  if (file.starts_with("\xFF\xFE")) return Encoding::kUtf16Little;
  if (file.starts_with("\xFE\xFF")) return Encoding::kUtf16Big;
  if ((file[0] == '\0') == (file[1] == '\0')) return Encoding::kUtf8;
  return file[0] == '\0' ? Encoding::kUtf16Big : Encoding::kUtf16Little;
}

Result<std::string> to_plain_utf8(std::string_view file, std::string_view file_name) {
  TRY_ASSIGN(std::string text, decode(std::string{file}, file_name));
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return with_plain_line_ends(text);
}

Result<std::string> source_to_utf8(std::string_view file, std::string_view file_name) {
  Result<std::string> text = to_plain_utf8(file, file_name);
  if (text || file.find('\0') != std::string_view::npos) return text;
  return to_plain_utf8(from_latin1(file), file_name);
}

}  // namespace penstock
