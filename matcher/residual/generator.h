#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "jit/ir.h"
#include "matcher/language/normal_form.h"

namespace penstock::matcher {

inline constexpr std::size_t kMaxInputs = 64;

/// Puts a question of generated code to the evaluator.
class Fallback {
 public:
  [[nodiscard]] virtual Truth evaluate(NodeId node) const noexcept = 0;

 protected:
  ~Fallback() = default;
};

/// Code that says whether a term's residuals hold. It is called with the inputs' keys, a bit for
/// each input that the event has, the constants, and a `Fallback`.
///
/// It reads keys rather than the event, so it serves every layout. It loads its constants, so
/// filters that differ only in them have equal programs. It works in 64 bits, and leaves a
/// comparison to the evaluator if it needs more, or meets long text, an infinity or a NaN.
struct ResidualCode {
  jit::Program program;
  std::vector<Column> inputs;
  std::vector<jit::Word> constants;
};

/// For `Sight::kAll`. Gives nothing if the code would only ask the evaluator, or be too large.
std::optional<ResidualCode> generate(const Filter& filter, std::span<const Residual> residuals);

}  // namespace penstock::matcher
