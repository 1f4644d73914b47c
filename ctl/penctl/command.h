#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/clock.h"
#include "base/result.h"
#include "client/api_client.h"
#include "ctl/usage.h"

namespace penstock::penctl {

using ctl::Flag;
using ctl::parsed;
using ctl::Usage;

/// The flags that all commands share.
struct Context {
  std::optional<std::string> socket;
  Duration timeout = std::chrono::seconds{10};
  bool json = false;

  /// A client for `--socket`, or else `PENSTOCK_SOCKET`, or else the default state folder.
  [[nodiscard]] Result<client::ApiClient> api() const;
};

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
