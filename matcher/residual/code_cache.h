#pragma once

#include <cstddef>
#include <memory>

#include "jit/function.h"
#include "matcher/register.h"

namespace penstock::matcher {

/// Compiles each distinct program once. A function lasts as long as its users hold it.
class CodeCache {
 public:
  /// Each function takes a page, so any further ones are interpreted.
  static constexpr std::size_t kMaxCompiled = 16'384;

  struct Code {
    std::uint32_t id = 0;
    std::shared_ptr<const jit::Function> function;
  };

  explicit CodeCache(jit::Engine engine) : engine_{engine} {}

  /// It is forgotten at `sweep` unless it is in use.
  Code intern(jit::Program program);
  void use(const Code& code, int change) { functions_.use(code.id, change); }
  void sweep() {
    functions_.sweep([](auto /*gone*/) {});
  }

 private:
  struct Hash {
    std::size_t operator()(const jit::Program& program) const;
  };

  jit::Engine engine_;
  Register<jit::Program, std::shared_ptr<const jit::Function>, Hash> functions_;
};

}  // namespace penstock::matcher
