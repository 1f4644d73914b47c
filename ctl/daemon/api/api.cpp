#include "ctl/daemon/api/api.h"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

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

template <typename T, typename Show>
Reply show_found(const Result<const T*>& found, Show show) {
  if (!found) return refuse(Refusal::Kind::kNotFound, found.error().message);
  return show(**found);
}

/// A request's body, without a key that is the daemon's to fill in.
Result<Json> body_without(const char* key, const Request& request) {
  TRY_ASSIGN(Json body, plant::parse_json(request.body));
  if (!body.is_object()) return fail("expected an object, found {}", body.type_name());
  if (body.contains(key)) return fail("the key '{}' cannot be set here", key);
  return body;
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

Reply list_schemas(const Backend& /*backend*/, const Request& /*request*/) {
  Json list = Json::array();
  for (const auto& each : schemas::built_ins()) list.push_back(summarise_schema(each.schema));
  return Json{{"schemas", std::move(list)}};
}

Reply get_schema(const Backend& /*backend*/, const Request& request) {
  return show_found(schemas::find_built_in(name_in(request)), show_schema);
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
  TRY_ASSIGN(const Json body, body_without("incarnation", request));
  TRY_ASSIGN(auto channel, plant::decode<plant::Channel>(body));
  return done(backend.controller.add_channel(std::move(channel)));
}

Reply remove_channel(const Backend& backend, const Request& request) {
  const std::string force = request.query.empty() ? "false" : request.query.at("force");
  if (force != "true" && force != "false") return fail("force is true or false, not '{}'", force);
  return done(backend.controller.remove_channel(name_in(request), force == "true"));
}

Reply list_subscriptions(const Backend& backend, const Request& /*request*/) {
  const Deployment::View view = backend.deployment.view();
  Json list = Json::array();
  for (const auto& [name, subscription] : view.inventory.subscriptions()) {
    if (!is_lease(name)) list.push_back(show_subscription(subscription, view.faults, backend.site));
  }
  return Json{{"subscriptions", std::move(list)}};
}

Reply get_subscription(const Backend& backend, const Request& request) {
  const Deployment::View view = backend.deployment.view();
  return show_found(view.inventory.subscription(name_in(request)), [&](const auto& subscription) {
    return show_subscription(subscription, view.faults, backend.site);
  });
}

Reply add_subscription(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const auto subscription, plant::deserialize<plant::Subscription>(request.body));
  return backend.controller.add_subscription(subscription).map([&] {
    const auto warnings = warnings_about(subscription, backend.deployment.view().inventory);
    return warnings.empty() ? Json::object() : Json{{"warnings", warnings}};
  });
}

Reply set_filter(const Backend& backend, const Request& request) {
  TRY_ASSIGN(Json body, body_without("name", request));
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
  TRY_ASSIGN(Json body, body_without("name", request));
  body["name"] = name_in(request);
  TRY_ASSIGN(auto subscription, plant::decode<plant::Subscription>(body));
  return done(backend.controller.hold_lease(std::move(subscription), Clock::now()));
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
    Route{"GET", "/v1/schemas/*", get_schema},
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
