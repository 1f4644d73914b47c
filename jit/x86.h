#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "jit/ir.h"

namespace penstock::jit {

/// A `Routine` that runs at any address, on any x86-64. Gives nothing on another processor.
std::optional<std::vector<std::byte>> compile_for_x86(const Program& program);

}  // namespace penstock::jit
