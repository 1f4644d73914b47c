#pragma once

#include <cstdint>

namespace penstock::jit {

enum class Engine : std::uint8_t { kMachineCode, kInterpreter };

}  // namespace penstock::jit
