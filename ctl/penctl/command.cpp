#include "ctl/penctl/command.h"

#include <cstdlib>

#include "plant/state_folder.h"

namespace penstock::penctl {

Result<ctl::ApiClient> Context::api() const {
  // A script's unset variable must not lead to some other appliance.
  if (socket == "") return fail("--socket is empty");
  if (socket) return ctl::ApiClient{*socket, timeout};
  if (const char* named = secure_getenv("PENSTOCK_SOCKET"); named != nullptr && *named != '\0') {
    return ctl::ApiClient{named, timeout};
  }
  TRY_ASSIGN(const auto folder, plant::StateFolder::of_user());
  return ctl::ApiClient{folder.control_socket(), timeout};
}

}  // namespace penstock::penctl
