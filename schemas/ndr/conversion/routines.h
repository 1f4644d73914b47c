#pragma once

#include "jit/ir.h"

/// What generated conversions call. Those that take from an `Arena` give the address, or 0 if it
/// is full.
namespace penstock::ndr::routines {

using jit::Word;

Word take(Word arena, Word size, Word alignment, Word /*unused*/) noexcept;
Word copy_string(Word arena, Word string, Word /*unused*/, Word /*unused*/) noexcept;
/// Leaves out the text's padding.
Word string_from_text(Word arena, Word text, Word size, Word /*unused*/) noexcept;
/// Pads with NULs.
Word text_from_string(Word text, Word size, Word string, Word /*unused*/) noexcept;

}  // namespace penstock::ndr::routines
