#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "jit/code_pages.h"
#include "jit/ir.h"

namespace penstock::jit {

/// Longer programs are interpreted: the time to allocate registers grows faster than they do.
inline constexpr std::size_t kMaxCompiledInstructions = 8192;

enum class Engine : std::uint8_t { kMachineCode, kInterpreter };

/// A program that is ready to run. Immutable, so any thread may call it. A call never allocates.
class Function {
 public:
  /// Falls back on the interpreter where machine code cannot be made or run.
  explicit Function(Program program, Engine engine = Engine::kMachineCode);

  [[nodiscard]] Engine engine() const {
    return code_ ? Engine::kMachineCode : Engine::kInterpreter;
  }

  Word operator()(Word a = 0, Word b = 0, Word c = 0, Word d = 0) const {
    if (code_) [[likely]] {
      return code_->entry()(a, b, c, d);
    }
    return interpreted(a, b, c, d);
  }

 private:
  [[nodiscard]] Word interpreted(Word a, Word b, Word c, Word d) const;

  std::optional<CodePages> code_;
  Program program_;  ///< empty if there is code
};

}  // namespace penstock::jit
