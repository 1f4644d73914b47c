#include "ctl/penctl/command.h"

namespace penstock::penctl {

Result<client::ApiClient> Context::api() const {
  // A script's unset variable must not lead to some other appliance.
  if (socket == "") return fail("--socket is empty");
  return client::ApiClient::make({.address = socket.value_or(""), .timeout = timeout});
}

}  // namespace penstock::penctl
