#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "base/result.h"

namespace penstock {

struct Launch {
  std::string program;
  std::string argument;
  std::optional<int> input;  ///< or else it reads nothing
  int output = -1;
  /// It has a session of its own, and its errors go to `output` too.
  bool is_detached = false;
};

/// Not by `fork`, which would have workers fault on every page that they write. The child keeps
/// the caller's signal mask, and none of its other files.
Result<pid_t> spawn(Launch launch);

}  // namespace penstock
