#include "jit/function.h"

#include <utility>

#include "jit/interpreter.h"
#include "jit/x86.h"

namespace penstock::jit {

Function::Function(Program program, Engine engine) {
  if (engine == Engine::kMachineCode && program.instructions.size() <= kMaxCompiledInstructions) {
    if (const auto code = compile_for_x86(program)) code_ = CodePages::make(*code);
  }
  if (!code_) program_ = std::move(program);
}

Word Function::interpreted(Word a, Word b, Word c, Word d) const {
  return interpret(program_, {a, b, c, d});
}

}  // namespace penstock::jit
