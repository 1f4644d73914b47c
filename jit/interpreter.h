#pragma once

#include "jit/ir.h"

namespace penstock::jit {

/// Runs a program on any processor, and so defines what machine code must do. Never allocates.
Word interpret(const Program& program, const Arguments& arguments);

}  // namespace penstock::jit
