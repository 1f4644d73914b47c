#include "schemas/ndr/conversion/routines.h"

#include <cstring>
#include <string_view>

#include "schemas/ndr/conversion/arena.h"
#include "schemas/ndr/description/traits.h"

namespace penstock::ndr::routines {
namespace {

using jit::pointer_of;

Word add_string(Word arena, std::string_view text) {
  std::byte* string = pointer_of<Arena>(arena)->take(text.size() + 1, 1);
  if (string == nullptr) return 0;
  std::memcpy(string, text.data(), text.size());
  string[text.size()] = std::byte{0};
  return jit::word_of(string);
}

}  // namespace

Word take(Word arena, Word size, Word alignment, Word /*unused*/) noexcept {
  return jit::word_of(pointer_of<Arena>(arena)->take(size, alignment));
}

Word copy_string(Word arena, Word string, Word /*unused*/, Word /*unused*/) noexcept {
  return add_string(arena, pointer_of<const char>(string));
}

Word string_from_text(Word arena, Word text, Word size, Word /*unused*/) noexcept {
  return add_string(arena, without_padding({pointer_of<const char>(text), size}));
}

Word text_from_string(Word text, Word size, Word string, Word /*unused*/) noexcept {
  return jit::word_of(std::strncpy(pointer_of<char>(text), pointer_of<const char>(string), size));
}

}  // namespace penstock::ndr::routines
