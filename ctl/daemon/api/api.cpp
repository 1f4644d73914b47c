#include "ctl/daemon/api/api.h"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "ctl/daemon/access/secrets.h"
#include "ctl/daemon/api/channels.h"
#include "ctl/daemon/api/openapi.h"
#include "ctl/daemon/api/pages.h"
#include "ctl/daemon/api/past.h"
#include "ctl/daemon/api/schema_views.h"
#include "ctl/daemon/api/subscriptions.h"
#include "ctl/daemon/api/users.h"
#include "ctl/daemon/api/views.h"
#include "ctl/daemon/api/whole_plant.h"
#include "ctl/daemon/cluster/api_routes.h"
#include "ctl/daemon/cluster/cluster.h"
#include "ctl/daemon/watching/routes.h"
#include "plant/coding/codec.h"

namespace penstock::ctl {
namespace {

Reply get_status(const Backend& backend, const Request& /*request*/) {
  const Health health = backend.deployment.check_health();
  Json status = show_status(health, backend.deployment.view(), backend.site);
  if (backend.cluster == nullptr) return status;
  const std::string fault = backend.cluster->fault();
  status["cluster"] = {{"name", backend.cluster->name()},
                       {"fault", fault.empty() ? Json() : Json(fault)}};
  return status;
}

Reply list_schemas(const Backend& backend, const Request& /*request*/) {
  const Deployment::View view = backend.deployment.view();
  Json list = Json::array();
  for (const auto& [name, schema] : view.inventory.schemas()) {
    list.push_back(summarise_schema(*schema));
  }
  return Json{{"schemas", std::move(list)}};
}

Reply get_schema(const Backend& backend, const Request& request) {
  const auto schema = backend.deployment.view().inventory.schema(name_in(request));
  if (!schema) return not_found(schema.error());
  return show_schema(**schema);
}

Reply add_schemas(const Backend& backend, const Request& request) {
  TRY_ASSIGN(auto idl, plant::deserialize<plant::IdlFile>(request.body));
  TRY_ASSIGN(const KnownSchemas file, read_schemas(std::move(idl.text), std::move(idl.schemas)));
  return backend.controller.add_schemas(file).map(reply_with);
}

Reply remove_schema(const Backend& backend, const Request& request) {
  return done(backend.controller.remove_schema(name_in(request)));
}

std::span<const Route> all_routes();

Reply get_description(const Backend& /*backend*/, const Request& /*request*/) {
  return describe_routes(all_routes());
}

using enum Audience;

// clang-format off
constexpr std::array kRoutes{
    Route{"GET", "/v1/status", kAnyRole, get_status, "Whether the data plane runs the plant"},
    Route{"GET", "/v1/stats", kViewers, get_stats, "The counters"},
    Route{"GET", "/v1/streams", kViewers, page_of_streams, "A page of streams", {"after", "limit"}},
    Route{"GET", "/v1/schemas", kAnyRole, list_schemas, "The schemas"},
    Route{"POST", "/v1/schemas", kAdministrators, add_schemas, "Add the schemas of an IDL text"},
    Route{"GET", "/v1/schemas/*", kAnyRole, get_schema, "A schema"},
    Route{"DELETE", "/v1/schemas/*", kAdministrators, remove_schema, "Remove a schema"},
    Route{"GET", "/v1/channels", kAnyRole, list_channels, "The channels"},
    Route{"POST", "/v1/channels", kAdministrators, add_channel, "Add or derive a channel"},
    Route{"GET", "/v1/channels/*", kAnyRole, get_channel, "A channel"},
    Route{"PATCH", "/v1/channels/*", kAdministrators, revise_channel, "Change a channel's derivation or retention, or whom it admits"},
    Route{"DELETE", "/v1/channels/*", kAdministrators, remove_channel, "Remove a channel", {"force"}},
    Route{"GET", "/v1/subscriptions", kViewersAndSubscribers, page_of_subscriptions, "A page of subscriptions", {"after", "limit", "search"}},
    Route{"POST", kImportPath, kAdministrators, import_subscriptions, "Add subscriptions, all or none", {"at_seq"}},
    Route{"POST", "/v1/subscriptions", kSubscribers, add_subscription, "Add a subscription", {"at_seq"}},
    Route{"GET", "/v1/subscriptions/*", kViewersAndSubscribers, get_subscription, "A subscription"},
    Route{"PATCH", "/v1/subscriptions/*", kSubscribers, set_filter, "Change a subscription's filter", {"at_seq"}},
    Route{"DELETE", "/v1/subscriptions/*", kSubscribers, remove_subscription, "Remove a subscription", {"at_seq"}},
    Route{"PUT", "/v1/leases/*", kSubscribers, hold_lease, "Take a lease"},
    Route{"PATCH", "/v1/leases/*", kSubscribers, renew_lease, "Renew a lease"},
    Route{"DELETE", "/v1/leases/*", kSubscribers, end_lease, "End a lease"},
    Route{"PUT", "/v1/publishers/*", kPublishers, ask_demand, "Ask what is wanted of a publisher"},
    Route{"DELETE", "/v1/publishers/*", kPublishers, forget_publisher, "Say that it has closed"},
    Route{"GET", "/v1/users", kAdministrators, list_users, "The users"},
    Route{"POST", "/v1/users", kAdministrators, add_user, "Add a user"},
    Route{"GET", "/v1/users/*", kAdministrators, get_user, "A user"},
    Route{"PATCH", "/v1/users/*", kAdministrators, change_user, "Replace some of a user's keys"},
    Route{"DELETE", "/v1/users/*", kAdministrators, remove_user, "Remove a user"},
    Route{"GET", "/v1/tokens", kAdministrators, list_tokens, "The tokens, without their secrets"},
    Route{"POST", "/v1/tokens", kAdministrators, add_token, "Make a token"},
    Route{"DELETE", "/v1/tokens/*", kAdministrators, revoke_token, "Revoke a token"},
    Route{"GET", "/v1/audit", kAdministrators, get_audit, "The latest entries of the audit log", {"limit"}},
    Route{"GET", kPlantPath, kAdministrators, export_plant, "The whole plant", {"without_subscriptions"}},
    Route{"PUT", kPlantPath, kAdministrators, apply_plant, "Replace the plant, all or nothing", {"dry_run"}},
    Route{"GET", "/v1/backup", kAdministrators, get_backup, "A copy of the registry"},
    Route{"GET", "/v1/openapi.json", kAnyRole, get_description, "This description"},
};
// clang-format on

std::span<const Route> all_routes() {
  static const std::vector<Route> kAll = [] {
    std::vector<Route> all{kRoutes.begin(), kRoutes.end()};
    all.insert(all.end(), past_routes().begin(), past_routes().end());
    all.insert(all.end(), cluster_routes().begin(), cluster_routes().end());
    all.insert(all.end(), watching_routes().begin(), watching_routes().end());
    return all;
  }();
  return kAll;
}

bool matches(std::string_view pattern, const std::vector<std::string>& path) {
  for (const std::string& segment : path) {
    if (pattern.empty()) return false;
    const std::string_view wanted = pattern.substr(1, pattern.find('/', 1) - 1);
    if (wanted != "*" && wanted != segment) return false;
    pattern.remove_prefix(1 + wanted.size());
  }
  return pattern.empty();
}

Outcome<const Route*> route_for(const Request& request) {
  std::vector<std::string_view> methods;
  for (const Route& route : all_routes()) {
    if (!matches(route.path, request.path)) continue;
    if (route.method == request.method) return &route;
    methods.push_back(route.method);
  }
  const std::string path = fmt::format("/{}", fmt::join(request.path, "/"));
  if (methods.empty()) {
    return refuse(Refusal::Kind::kNotFound,
                  fmt::format("there is no route {} in version 1 of the API (/v1/...)", path));
  }
  return refuse(
      Refusal::Kind::kWrongMethod,
      fmt::format("{} takes {}, not {}", path, fmt::join(methods, " or "), request.method));
}

Outcome<> check_role(const Route& route, const Caller& caller) {
  const std::vector<plant::Role> roles = roles_in(route.audience);
  if (route.audience == kEveryone ||
      std::ranges::any_of(roles, [&](plant::Role role) { return caller.has(role); }))
    return {};
  std::vector<std::string_view> names(roles.size());
  std::ranges::transform(roles, names.begin(), [](plant::Role role) { return to_string(role); });
  return forbid("user '{}' lacks the role for this: {}", caller.user->name,
                fmt::join(names, " or "));
}

bool is_for_lease(const Route& route) { return route.path.starts_with("/v1/leases"); }

/// Of the plant. Clients make the other calls all the time.
bool is_change(const Route& route, const Request& request) {
  const bool is_routine = (is_for_lease(route) && route.method == "PATCH") ||
                          route.audience == kPublishers || route.path == "/v1/previews" ||
                          (route.path == "/v1/queues/*" && route.method == "POST");
  return route.method != "GET" && !is_routine && !flag_in(request, "dry_run").value_or(false);
}

Outcome<Response> run_handler(const Route& route, const Backend& backend, const Request& request) {
  for (const auto& [key, value] : request.query) {
    if (key.empty() || std::ranges::count(route.parameters, key) == 0)
      return fail("unknown query parameter '{}'", key);
  }
  if (const auto* page = std::get_if<Route::PageHandler>(&route.handle))
    return (*page)(backend, request);
  return std::get<Route::JsonHandler>(route.handle)(backend, request).map([](const Json& json) {
    return Response{plant::json_text(json) + '\n'};
  });
}

/// Leases and captures are not stored, and go on working while the disk is full.
Outcome<Response> make_change(const Route& route, const Backend& backend, const Request& request) {
  if (!backend.audit.make_room_for(request, Clock::now())) {
    return refuse(Refusal::Kind::kTooMany, "you have asked for too many changes in this hour");
  }
  const bool is_capture = route.path.starts_with("/v1/captures");
  const bool is_stored = !is_for_lease(route) && !is_capture;
  const Result<std::string> entry =
      backend.audit.note(request, is_stored ? AuditLog::Sync::kNow : AuditLog::Sync::kLater);
  if (!entry && is_stored)
    return refuse(Refusal::Kind::kUnavailable, entry.error().message + "; nothing was changed");
  Outcome<Response> reply = run_handler(route, backend, request);
  if (!reply && entry) backend.audit.note_refusal(*entry, reply.error());
  if (reply && !is_capture && !route.path.starts_with("/v1/schemas")) {
    backend.switchboard.await_publishers();
  }
  const bool is_of_this_appliance = !is_stored || route.path.starts_with("/v1/subscriptions");
  if (reply && backend.cluster != nullptr && !is_of_this_appliance) backend.cluster->await_others();
  return reply;
}

std::optional<Caller> holder_of(const std::string& hash, const Backend& backend) {
  const Deployment::View view = backend.deployment.view();
  const plant::Roster& roster = view.inventory.roster();
  const auto token = std::ranges::find(roster.tokens, hash, &plant::UserToken::hash);
  if (token == roster.tokens.end()) return std::nullopt;
  return Caller{*roster.user(plant::user_of_token(token->id)), token->id};
}

}  // namespace

Outcome<> admit(const Backend& backend, const std::string& operators_hash, Request& head,
                std::string_view authorization) {
  const Outcome<const Route*> route = route_for(head);
  const std::string hash = hash_in(authorization);
  if (!hash.empty() && hash == operators_hash) return {};
  const std::optional<Caller> holder = holder_of(hash, backend);
  head.caller.user = holder ? holder->user : plant::User{};
  if (holder) head.caller.token_id = holder->token_id;
  if (route && (*route)->audience == kEveryone) return {};
  if (!holder)
    return refuse(Refusal::Kind::kUnauthorized,
                  "the token is missing or wrong, or has been revoked");
  TRY(Outcome<const Route*>{route});
  Outcome<> allowed = check_role(**route, head.caller);
  if (!allowed && is_change(**route, head) && backend.audit.make_room_for(head, Clock::now())) {
    if (const auto entry = backend.audit.note(head, AuditLog::Sync::kLater))
      backend.audit.note_refusal(*entry, allowed.error());
  }
  return allowed;
}

Outcome<Response> answer(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const Route* route, route_for(request));
  TRY(check_role(*route, request.caller));
  return is_change(*route, request) ? make_change(*route, backend, request)
                                    : run_handler(*route, backend, request);
}

}  // namespace penstock::ctl
