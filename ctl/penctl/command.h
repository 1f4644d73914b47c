#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/clock.h"
#include "base/result.h"
#include "ctl/client/api_client.h"
#include "ctl/usage.h"

namespace penstock::penctl {

using ctl::Flag;
using ctl::Usage;

/// The flags that all commands share.
struct Context {
  std::optional<std::string> socket;
  Duration timeout{};
  bool json = false;

  /// A client for `--socket`, or else `PENSTOCK_SOCKET`, or else the default state folder.
  [[nodiscard]] Result<ctl::ApiClient> api() const;
};

/// Names the flag in an error about its value.
template <typename T>
Result<T> of_flag(std::string_view flag, Result<T> value) {
  if (!value) return fail("{}: {}", flag, value.error().message);
  return value;
}

/// One thing that penctl does. `commands.h` lists them.
class Command {
 public:
  virtual ~Command() = default;

  /// The flags' targets are members of the command, and are filled before `run`.
  virtual Usage usage() = 0;

  /// An error is printed, and penctl exits with 1.
  virtual Result<> run(const Context& context) = 0;
};

}  // namespace penstock::penctl
