#pragma once

#include "matcher/transform/code/values.h"

/// Code for strings. Each operation is charged for the bytes that it goes through.
namespace penstock::transform {

/// Characters in place, up to their first NUL, or else up to the padding at their end.
Text text_in_place(Coder& coder, jit::Address start, std::size_t size, bool is_padded);
/// Those up to a NUL, unless the offset is 0.
Text text_at_offset(Coder& coder, jit::Address base, Integer offset);
Text without_padding(Coder& coder, const Text& text);
/// Fills all `size` bytes, with `padding` after the text.
void put_in_place(Coder& coder, const Text& text, jit::Address start, std::size_t size,
                  char padding);
/// Copies it to the arena with a NUL, and gives its offset there.
Integer put_in_arena(Coder& coder, const Text& text);

Text stable_copy(Coder& coder, const Text& text);
Text join(Coder& coder, const Text& a, const Text& b);
Text text_of_letter(Coder& coder, Integer letter);
/// A size that reaches past the end stops there.
Text substring(Coder& coder, const Text& text, Integer start, Integer size);
/// NUL at the end, and from there up to `capacity`.
Integer letter_at(Coder& coder, const Text& text, Integer position, Int128 capacity);

}  // namespace penstock::transform
