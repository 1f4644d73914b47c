#pragma once

#include "schemas/idl/syntax/cursor.h"
#include "schemas/idl/tree.h"

namespace penstock::idl {

/// Takes a number: decimal, octal or hexadecimal, real or fixed-point.
Result<Constant> read_number(Cursor& cursor);

/// Takes a character, or strings that stand side by side.
Result<Constant> read_quotation(Cursor& cursor);

}  // namespace penstock::idl
