#include "matcher/residual/code_cache.h"

namespace penstock::matcher {
namespace {

/// Enough of an instruction to tell most programs apart.
std::size_t gist_of(const jit::Instruction& instruction) {
  using jit::index_of;
  if (const auto* step = std::get_if<jit::Compute>(&instruction)) return index_of(step->operation);
  if (const auto* step = std::get_if<jit::Checked>(&instruction)) return index_of(step->arithmetic);
  if (const auto* step = std::get_if<jit::Jump>(&instruction)) return index_of(step->condition);
  if (const auto* step = std::get_if<jit::Load>(&instruction)) return step->from.offset;
  return 0;
}

}  // namespace

std::size_t CodeCache::Hash::operator()(const jit::Program& program) const {
  std::size_t hash = 0;
  for (const jit::Instruction& each : program.instructions) {
    hash = absl::HashOf(hash, each.index(), gist_of(each));
  }
  return hash;
}

CodeCache::Code CodeCache::intern(jit::Program program) {
  const auto* item = functions_.find(program);
  if (item == nullptr) {
    const jit::Engine engine =
        functions_.size() < kMaxCompiled ? engine_ : jit::Engine::kInterpreter;
    auto function = std::make_shared<const jit::Function>(program, engine);
    item = &functions_.add(std::move(program), std::move(function));
  }
  return {item->id, item->value};
}

}  // namespace penstock::matcher
