#pragma once

#include "base/result.h"
#include "jit/ir.h"
#include "schemas/ndr/converter.h"
#include "schemas/ndr/format.h"

namespace penstock::ndr {

/// Writes the conversion between two formats that fit. It takes an event that has passed `check`,
/// an `Arena`'s data and the `Arena`, and gives an `Outcome`. It writes every byte that it takes
/// from the arena, so nothing is left there of earlier events.
Result<jit::Program> generate_conversion(const Format& from, const Format& to,
                                         Converter::Output output);

}  // namespace penstock::ndr
