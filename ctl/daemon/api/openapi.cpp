#include "ctl/daemon/api/openapi.h"

#include "ctl/daemon/api/http_server.h"
#include "ctl/daemon/api/views.h"
#include "plant/coding/codec.h"
#include "plant/demand.h"
#include "plant/queue.h"

namespace penstock::ctl {
namespace {

/// The shape of what is like `sample`. Where that is null or empty, anything may stand.
Json shape_of(const Json& sample) {
  if (sample.is_null()) return {{"nullable", true}};
  if (sample.is_number()) return {{"type", "integer"}, {"minimum", 0}};
  Json shape{{"type", sample.type_name()}};
  if (sample.is_array())
    shape["items"] = sample.empty() ? Json::object() : shape_of(sample.front());
  if (!sample.is_object()) return shape;
  for (const auto& item : sample.items()) shape["properties"][item.key()] = shape_of(item.value());
  return shape;
}

Json without_keys(Json record, std::initializer_list<const char*> keys) {
  for (const char* key : keys) record.erase(key);
  return record;
}

/// From the codec, so that no key can be forgotten here. Null for a route with another body.
Json sample_body(const Route& route) {
  const plant::Channel full{.listen = {{}},
                            .derived = plant::Derivation{.from = {""}, .code = plant::Code{}},
                            .admission = {{{}}, plant::Publishers::kRegistered},
                            .journal = plant::Journaling{}};
  Json channel = without_keys(plant::encode(full), {"idl", "incarnation"});
  channel["derived"] = without_keys(channel["derived"], {"has_output", "has_state"});
  channel["cluster"] = show_spread({.homes = {""}});
  Json subscription = plant::encode(
      plant::Subscription{.options = {.flow = {1, 1, 1, plant::OnFull::kClose, Duration{1}}}});
  subscription["snapshot"] = true;
  Json addition = subscription;
  addition["from"] = "";
  Json lease = without_keys(addition, {"name"});
  lease.update({{"paced", true},
                {"causal", true},
                {"member", ""},
                {"tracked", true},
                {"runs_code", true},
                {"direct", true}});
  Json queue = without_keys(plant::encode(plant::Queue{}), {"owner", "origin"});
  queue["from"] = "";
  const Json user = plant::encode(plant::User{.roles = {{}}, .writes = {""}, .destinations = {{}}});
  const Json idl = plant::encode(plant::IdlFile{.schemas = {""}});
  Json revision = channel["derived"];
  revision.update({{"allow_from", channel["allow_from"]},
                   {"publishers", ""},
                   {"journal", channel["journal"]},
                   {"cluster", channel["cluster"]}});
  const std::map<std::string, Json> samples{
      {"POST /v1/schemas", idl},
      {"POST /v1/channels", channel},
      {"PATCH /v1/channels/*", revision},
      {"POST /v1/subscriptions", addition},
      {"PATCH /v1/subscriptions/*", {{"filter", ""}, {"snapshot", true}}},
      {"PUT /v1/leases/*", lease},
      {"POST /v1/previews", {{"channel", ""}, {"filter", ""}, {"limit", 1}, {"wait", ""}}},
      {"POST /v1/queues", queue},
      {"POST /v1/queues/*", plant::encode(plant::QueueCall{})},
      {"PUT /v1/publishers/*", plant::encode(plant::DemandQuestion{})},
      {"PUT /v1/captures/*", plant::encode(plant::CaptureTarget{.to = Endpoint{}})},
      {"PATCH /v1/cluster/appliances/*", {{"drained", true}}},
      {"POST /v1/users", user},
      {"PATCH /v1/users/*", without_keys(user, {"name"})},
      {"POST /v1/tokens", {{"user", ""}}},
      {"PUT /v1/plant",
       {{"schemas", Json::array({idl})},
        {"channels", Json::array({channel})},
        {"subscriptions", Json::array({subscription})},
        {"users", Json::array({user})}}}};
  const auto found = samples.find(fmt::format("{} {}", route.method, route.path));
  return found != samples.end() ? found->second : Json();
}

Json as_json_content(Json shape) { return {{"application/json", {{"schema", std::move(shape)}}}}; }

/// One for each `*` of its path.
std::span<const char* const> names_in(const Route& route) {
  static constexpr std::array kNames{"name", "other"};
  return std::span{kNames}.first(std::ranges::count(route.path, '*'));
}

Json describe_route(const Route& route) {
  const Json text{{"type", "string"}};
  Json operation{{"summary", route.summary}, {"parameters", Json::array()}};
  for (const char* name : names_in(route)) {
    operation["parameters"].push_back(
        {{"name", name}, {"in", "path"}, {"required", true}, {"schema", text}});
  }
  for (const std::string_view key : route.parameters) {
    if (!key.empty())
      operation["parameters"].push_back({{"name", key}, {"in", "query"}, {"schema", text}});
  }
  if (const Json sample = sample_body(route); !sample.is_null()) {
    operation["requestBody"] = {{"required", true}, {"content", as_json_content(shape_of(sample))}};
  }
  if (route.path == kImportPath) {
    operation["requestBody"] = {{"required", true},
                                {"content", {{"application/x-ndjson", {{"schema", text}}}}}};
  }
  operation["responses"] = {{"200", {{"description", "Success"}}},
                            {"default",
                             {{"description", "A refusal, worded for a person"},
                              {"content", as_json_content(shape_of({{"error", ""}}))}}}};
  if (std::holds_alternative<Route::JsonHandler>(route.handle)) {
    operation["responses"]["200"]["content"] = as_json_content({{"type", "object"}});
  }
  if (route.audience == Audience::kEveryone) {
    operation["security"] = Json::array();
    return operation;
  }
  for (const plant::Role role : roles_in(route.audience))
    operation["x-roles"].push_back(to_string(role));
  return operation;
}

}  // namespace

Json describe_routes(std::span<const Route> routes) {
  Json paths;
  for (const Route& route : routes) {
    std::string path{route.path};
    for (const char* name : names_in(route))
      path.replace(path.find('*'), 1, fmt::format("{{{}}}", name));
    std::string method{route.method};
    for (char& letter : method) letter = static_cast<char>(letter - 'A' + 'a');
    paths[path][method] = describe_route(route);
  }
  return {
      {"openapi", "3.0.3"},
      {"info", {{"title", "Penstock"}, {"version", PENSTOCK_VERSION}}},
      {"components", {{"securitySchemes", {{"token", {{"type", "http"}, {"scheme", "bearer"}}}}}}},
      {"security", Json::array({{{"token", Json::array()}}})},
      {"paths", std::move(paths)}};
}

}  // namespace penstock::ctl
