#include "ctl/printable.h"

#include <fmt/core.h>

#include <array>
#include <bit>

namespace penstock::ctl {
namespace {

/// The size of the character that starts `text`, or 0 if it is a control or is not UTF-8.
std::size_t printable_size(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size == 0) return lead >= ' ' && lead <= '~' ? 1 : 0;
  if (size == 1 || size > 4 || size > text.size()) return 0;

  char32_t code = lead & (0x7FU >> size);
  for (const unsigned char byte : text.substr(1, size - 1)) {
    if (std::countl_one(byte) != 1) return 0;
    code = code << 6 | (byte & 0x3FU);
  }
  // Below these lie the C1 controls and the overlong forms.
  constexpr std::array<char32_t, 5> kLeastOfSize{0, 0, 0xA0, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code >= kLeastOfSize.at(size) && code <= 0x10FFFF && !surrogate ? size : 0;
}

std::string escape(std::string_view text, bool keep_lines) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t size = keep_lines && text.front() == '\n' ? 1 : printable_size(text);
    if (size == 0) shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    shown += text.substr(0, size);
    text.remove_prefix(size == 0 ? 1 : size);
  }
  return shown;
}

}  // namespace

std::string printable(std::string_view text) { return escape(text, /*keep_lines=*/false); }

std::string printable_lines(std::string_view text) { return escape(text, /*keep_lines=*/true); }

}  // namespace penstock::ctl
