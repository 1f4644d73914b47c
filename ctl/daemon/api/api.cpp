#include "ctl/daemon/api/api.h"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "ctl/daemon/api/schema_views.h"
#include "ctl/daemon/api/views.h"
#include "ctl/daemon/rules/rules.h"
#include "plant/codec.h"

namespace penstock::ctl {
namespace {

using Reply = Outcome<Json>;

const std::string& name_in(const Request& request) { return request.path.back(); }

Reply done(const Outcome<>& outcome) {
  return outcome.map([] { return Json::object(); });
}

template <typename Pointer, typename Show>
Reply show_found(const Result<Pointer>& found, Show show) {
  if (!found) return refuse(Refusal::Kind::kNotFound, found.error().message);
  return show(**found);
}

Json reply_with(const std::vector<std::string>& warnings) {
  return warnings.empty() ? Json::object() : Json{{"warnings", warnings}};
}

/// A request's body, without the keys that are the daemon's to fill in.
Result<Json> body_without(std::initializer_list<const char*> keys, const Request& request) {
  TRY_ASSIGN(Json body, plant::parse_json(request.body));
  if (!body.is_object()) return fail("expected an object, found {}", body.type_name());
  for (const char* key : keys) {
    if (body.contains(key)) return fail("the key '{}' cannot be set here", key);
  }
  return body;
}

Result<plant::Channel> channel_in(const Json& body, const Deployment& deployment) {
  TRY_ASSIGN(auto channel, plant::decode<plant::Channel>(body));
  if (body.contains("framing")) return channel;
  TRY_ASSIGN(const KnownSchemaPtr schema, deployment.view().inventory.schema(channel.schema));
  channel.framing = schema->framing;
  return channel;
}

Result<plant::Subscription> subscription_in(const Json& body, const Deployment& deployment) {
  TRY_ASSIGN(auto subscription, plant::decode<plant::Subscription>(body));
  if (body.contains("framing")) return subscription;
  const Deployment::View view = deployment.view();
  TRY_ASSIGN(const plant::Channel* channel, view.inventory.channel(subscription.channel));
  subscription.options.framing = channel->framing;
  return subscription;
}

Reply get_status(const Backend& backend, const Request& /*request*/) {
  const Health health = backend.deployment.check_health();
  return show_status(health, backend.deployment.view(), backend.site);
}

Reply get_stats(const Backend& backend, const Request& /*request*/) {
  return backend.deployment.report().map(show_stats);
}

Reply list_streams(const Backend& backend, const Request& /*request*/) {
  return backend.deployment.report().map([](const plant::Report& report) {
    return Json{{"streams", show_streams(report)}};
  });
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
  return show_found(schema, show_schema);
}

Reply add_schemas(const Backend& backend, const Request& request) {
  TRY_ASSIGN(auto idl, plant::deserialize<plant::IdlFile>(request.body));
  TRY_ASSIGN(const KnownSchemas file, read_schemas(std::move(idl.text), std::move(idl.schemas)));
  return backend.controller.add_schemas(file).map(reply_with);
}

Reply remove_schema(const Backend& backend, const Request& request) {
  return done(backend.controller.remove_schema(name_in(request)));
}

Reply list_channels(const Backend& backend, const Request& /*request*/) {
  const Deployment::View view = backend.deployment.view();
  Json list = Json::array();
  for (const auto& [name, channel] : view.inventory.channels()) {
    list.push_back(show_channel(channel, view, backend.site));
  }
  return Json{{"channels", std::move(list)}};
}

Reply get_channel(const Backend& backend, const Request& request) {
  const Deployment::View view = backend.deployment.view();
  return show_found(view.inventory.channel(name_in(request)),
                    [&](const auto& channel) { return show_channel(channel, view, backend.site); });
}

Reply add_channel(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const Json body, body_without({"incarnation", "idl"}, request));
  TRY_ASSIGN(auto channel, channel_in(body, backend.deployment));
  return done(backend.controller.add_channel(std::move(channel)));
}

Reply remove_channel(const Backend& backend, const Request& request) {
  const std::string force = request.query.empty() ? "false" : request.query.at("force");
  if (force != "true" && force != "false") return fail("force is true or false, not '{}'", force);
  return done(backend.controller.remove_channel(name_in(request), force == "true"));
}

Reply list_subscriptions(const Backend& backend, const Request& /*request*/) {
  const RecoveryAddresses recovery = recovery_addresses(backend.deployment.glance());
  const Deployment::View view = backend.deployment.view();
  Json list = Json::array();
  for (const auto& [name, each] : view.inventory.subscriptions()) {
    if (!is_lease(name))
      list.push_back(show_subscription(each, recovery, view.faults, backend.site));
  }
  return Json{{"subscriptions", std::move(list)}};
}

Reply get_subscription(const Backend& backend, const Request& request) {
  const RecoveryAddresses recovery = recovery_addresses(backend.deployment.glance());
  const Deployment::View view = backend.deployment.view();
  return show_found(view.inventory.subscription(name_in(request)), [&](const auto& subscription) {
    return show_subscription(subscription, recovery, view.faults, backend.site);
  });
}

Reply add_subscription(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const Json body, body_without({}, request));
  TRY_ASSIGN(const auto subscription, subscription_in(body, backend.deployment));
  return backend.controller.add_subscription(subscription).map([&] {
    return reply_with(warnings_about(subscription, backend.deployment.view().inventory));
  });
}

Reply set_filter(const Backend& backend, const Request& request) {
  TRY_ASSIGN(Json body, body_without({"name"}, request));
  for (const auto& item : body.items()) {
    if (item.key() != "filter") return fail("only 'filter' can be changed, not '{}'", item.key());
  }
  const Json& filter = body["filter"];
  if (!filter.is_string()) return fail("filter: expected a string, found {}", filter.type_name());
  return done(backend.controller.set_filter(name_in(request), filter.get<std::string>()));
}

Reply remove_subscription(const Backend& backend, const Request& request) {
  return done(backend.controller.remove_subscription(name_in(request)));
}

Reply hold_lease(const Backend& backend, const Request& request) {
  TRY_ASSIGN(Json body, body_without({"name"}, request));
  body["name"] = name_in(request);
  TRY_ASSIGN(auto subscription, subscription_in(body, backend.deployment));
  return done(backend.controller.hold_lease(std::move(subscription), Clock::now()));
}

Reply renew_lease(const Backend& backend, const Request& request) {
  return done(backend.controller.renew_lease(name_in(request), Clock::now()));
}

Reply end_lease(const Backend& backend, const Request& request) {
  return done(backend.controller.end_lease(name_in(request)));
}

struct Route {
  std::string_view method;
  std::string_view path;  ///< a final `*` stands for a name
  Reply (*handle)(const Backend&, const Request&);
  std::string_view parameter = {};  ///< the one key that its query may have
};

constexpr std::array kRoutes{
    Route{"GET", "/v1/status", get_status},
    Route{"GET", "/v1/stats", get_stats},
    Route{"GET", "/v1/streams", list_streams},
    Route{"GET", "/v1/schemas", list_schemas},
    Route{"POST", "/v1/schemas", add_schemas},
    Route{"GET", "/v1/schemas/*", get_schema},
    Route{"DELETE", "/v1/schemas/*", remove_schema},
    Route{"GET", "/v1/channels", list_channels},
    Route{"POST", "/v1/channels", add_channel},
    Route{"GET", "/v1/channels/*", get_channel},
    Route{"DELETE", "/v1/channels/*", remove_channel, "force"},
    Route{"GET", "/v1/subscriptions", list_subscriptions},
    Route{"POST", "/v1/subscriptions", add_subscription},
    Route{"GET", "/v1/subscriptions/*", get_subscription},
    Route{"PATCH", "/v1/subscriptions/*", set_filter},
    Route{"DELETE", "/v1/subscriptions/*", remove_subscription},
    Route{"PUT", "/v1/leases/*", hold_lease},
    Route{"PATCH", "/v1/leases/*", renew_lease},
    Route{"DELETE", "/v1/leases/*", end_lease},
};

bool matches(std::string_view pattern, const std::vector<std::string>& path) {
  for (const std::string& segment : path) {
    if (pattern.empty()) return false;
    const std::string_view wanted = pattern.substr(1, pattern.find('/', 1) - 1);
    if (wanted != "*" && wanted != segment) return false;
    pattern.remove_prefix(1 + wanted.size());
  }
  return pattern.empty();
}

Reply follow(const Route& route, const Backend& backend, const Request& request) {
  for (const auto& [key, value] : request.query) {
    if (key.empty() || key != route.parameter) return fail("unknown query parameter '{}'", key);
  }
  return route.handle(backend, request);
}

}  // namespace

Outcome<std::string> answer(const Backend& backend, const Request& request) {
  std::vector<std::string_view> methods;
  for (const Route& route : kRoutes) {
    if (!matches(route.path, request.path)) continue;
    if (route.method == request.method) {
      return follow(route, backend, request).map(plant::json_text);
    }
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

}  // namespace penstock::ctl
