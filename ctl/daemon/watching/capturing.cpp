#include "ctl/daemon/watching/capturing.h"

#include "ctl/daemon/rules/rules.h"
#include "plant/coding/codec.h"

namespace penstock::ctl {
namespace {

Outcome<Response> next_part(const Backend& backend, const Request& request, bool is_last) {
  TRY(check_name("capture", name_in(request)));
  TRY_ASSIGN(std::string part,
             backend.deployment.capture({.id = name_in(request), .is_last = is_last}));
  return Response{std::move(part), "application/x-pcapng"};
}

}  // namespace

Reply start_capture(const Backend& backend, const Request& request) {
  TRY(check_name("capture", name_in(request)));
  TRY_ASSIGN(auto target, plant::deserialize<plant::CaptureTarget>(request.body));
  if (const auto known = backend.deployment.view().inventory.channel(target.channel); !known) {
    return not_found(known.error());
  }
  TRY(backend.deployment.capture({name_in(request), std::move(target)}));
  return Json::object();
}

Outcome<Response> fetch_capture(const Backend& backend, const Request& request) {
  return next_part(backend, request, false);
}

Outcome<Response> end_capture(const Backend& backend, const Request& request) {
  return next_part(backend, request, true);
}

}  // namespace penstock::ctl
