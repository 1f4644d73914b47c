#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>

namespace penstock::matcher {

/// Calls `work` with each number below `count` on TBB's threads, and returns when all are done.
/// A thread takes about `grain` numbers at least.
void in_parallel(std::size_t count, absl::FunctionRef<void(std::size_t)> work,
                 std::size_t grain = 1);

}  // namespace penstock::matcher
