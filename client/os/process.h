#pragma once

#include <functional>
#include <stop_token>
#include <thread>

#include "base/result.h"

/// What a library owes to a process that it does not own.
namespace penstock::client {

/// The thread blocks every signal, so that the program's own threads get them.
Result<std::jthread> start_thread(std::function<void(const std::stop_token&)> work);

/// The same, for one that never takes a core from another thread when it wakes.
Result<std::jthread> start_batch_thread(std::function<void(const std::stop_token&)> work);

/// Remembers the process that made it. A forked child has none of its parent's threads, and their
/// locks stay as they were, so it must neither use nor destroy what they shared.
class Birthplace {
 public:
  Birthplace();

  /// Makes no system call.
  [[nodiscard]] bool is_here() const { return forks_ == forks; }
  [[nodiscard]] Result<> check() const {
    if (!is_here()) return fail("it cannot be used after fork; open another");
    return {};
  }

 private:
  /// Written only in a new child, which has one thread.
  static inline unsigned forks = 0;

  unsigned forks_;
};

}  // namespace penstock::client
