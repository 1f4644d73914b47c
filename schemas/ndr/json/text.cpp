#include "schemas/ndr/json/text.h"

#include <algorithm>

#include "base/encoding.h"

namespace penstock::ndr {
namespace {

constexpr std::size_t kMaxExcerpt = 60;

bool is_plain(unsigned char byte) {
  return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

/// Removes the text's first character, and gives nothing if that is not UTF-8.
std::optional<char32_t> take_character(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  if (lead < 0xC2 || lead > 0xF4) return std::nullopt;
  const std::size_t more = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
  if (text.size() < more) return std::nullopt;
  char32_t code = lead & (0x3FU >> more);
  for (const char byte : text.substr(0, more)) {
    if (!continues_character(static_cast<char>(byte))) return std::nullopt;
    code = code << 6 | (byte & 0x3F);
  }
  text.remove_prefix(more);
  const bool is_overlong = (more == 2 && code < 0x800) || (more == 3 && code < 0x10000);
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (is_overlong || is_surrogate || code > 0x10FFFF) return std::nullopt;
  return code;
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (!take_character(text)) return false;
  }
  return true;
}

/// Beyond ASCII: the C1 controls, and what ends a line or turns its direction.
bool is_control(char32_t code) {
  return code < 0xA0 || (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

void append_escape(std::string& out, char32_t code) {
  switch (code) {
    case '"': out += "\\\""; return;
    case '\\': out += "\\\\"; return;
    case '\n': out += "\\n"; return;
    case '\t': out += "\\t"; return;
    default: out += "\\u";
  }
  for (int shift = 12; shift >= 0; shift -= 4) out += "0123456789abcdef"[code >> shift & 0xF];
}

void append_escaped(std::string& out, std::string_view text) {
  const bool is_latin1 = !is_utf8(text);
  while (!text.empty()) {
    const char* const start = text.data();
    char32_t code = static_cast<unsigned char>(*start);
    if (is_latin1) {
      text.remove_prefix(1);
    } else {
      code = take_character(text).value_or(code);
    }
    if (is_plain(*start)) {
      out += *start;
    } else if (is_latin1 || is_control(code)) {
      append_escape(out, code);
    } else {
      out.append(start, text.data());
    }
  }
}

}  // namespace

void append_quoted(std::string& out, std::string_view text) {
  out += '"';
  if (text.size() == 1 && is_plain(text.front())) {
    out += text.front();  // a feed's code letters are not worth a call
  } else if (std::ranges::all_of(text, [](char byte) { return is_plain(byte); })) {
    out += text;
  } else {
    append_escaped(out, text);
  }
  out += '"';
}

bool is_bare_word(std::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](char byte) { return byte != ' ' && is_plain(byte); });
}

std::string excerpt(std::string_view text) {
  std::size_t size = std::min(text.size(), kMaxExcerpt);
  while (size != 0 && size < text.size() && continues_character(text[size])) --size;
  std::string out;
  append_escaped(out, text.substr(0, size));
  return size < text.size() ? out + "..." : out;
}

std::optional<std::string> as_latin1(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    const std::optional<char32_t> code = take_character(text);
    if (!code || *code > 0xFF) return std::nullopt;
    bytes += static_cast<char>(*code);
  }
  if (is_utf8(bytes)) return std::nullopt;
  return bytes;
}

}  // namespace penstock::ndr
