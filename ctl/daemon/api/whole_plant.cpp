#include "ctl/daemon/api/whole_plant.h"

#include "base/diagnostic.h"
#include "ctl/daemon/api/channels.h"
#include "ctl/daemon/api/subscriptions.h"
#include "ctl/daemon/api/views.h"
#include "ctl/daemon/inventory/leases.h"
#include "ctl/daemon/past/queues.h"
#include "ctl/daemon/rules/groups.h"
#include "plant/coding/codec.h"

namespace penstock::ctl {
namespace {

constexpr std::size_t kMaxStepsListed = 1'000;

/// Leaves out what goes without saying.
Json without_defaults(Json record, const Json& usual) {
  for (const auto& item : usual.items()) {
    if (record.contains(item.key()) && record.at(item.key()) == item.value())
      record.erase(item.key());
  }
  return record;
}

Json written_channel(const plant::Channel& channel, const Inventory& inventory, const Site& site) {
  Json written = without_defaults(plant::encode(channel), plant::encode(plant::Channel{}));
  for (const char* daemons_own : {"idl", "incarnation", "passes", "route"})
    written.erase(daemons_own);
  if (channel.cluster)
    written["cluster"] = without_defaults(show_spread(*channel.cluster), show_spread({}));
  written["framing"] = to_string(channel.framing);
  if (channel.takes_publishers()) written["publishers"] = to_string(channel.admission.publishers);
  if (!channel.derived) {
    if (channel.framing == inventory.schemas().at(channel.schema)->framing)
      written.erase("framing");
    return written;
  }
  // Without one, it would be put on its first source's port.
  if (channel.via != inventory.channels().at(channel.derived->from.front()).via)
    written["via"] = site.port_named(channel.via);
  if (!channel.derived->has_output) written.erase("schema");
  Json& derived = written["derived"] =
      without_defaults(written["derived"], plant::encode(plant::Derivation{}));
  for (const char* daemons_own : {"has_output", "has_state"}) derived.erase(daemons_own);
  if (channel.derived->code)
    derived["code"] = without_defaults(derived["code"], plant::encode(plant::Code{}));
  return written;
}

Json written_subscription(const plant::Subscription& subscription, plant::Framing of_channel) {
  Json written =
      without_defaults(plant::encode(subscription), plant::encode(plant::Subscription{}));
  written["framing"] = to_string(subscription.options.framing);
  if (subscription.options.framing == of_channel) written.erase("framing");
  if (written.erase("share") != 0) written["to"] = kWantsGroup;
  return written;
}

Result<> add_schemas_to(const Json& item, Blueprint& blueprint) {
  TRY_ASSIGN(auto idl, plant::decode<plant::IdlFile>(item));
  TRY_ASSIGN(const KnownSchemas file, read_schemas(std::move(idl.text), std::move(idl.schemas)));
  blueprint.schemas.insert(blueprint.schemas.end(), file.begin(), file.end());
  if (blueprint.schemas.size() > kMaxSchemas) return fail("the limit is {} schemas", kMaxSchemas);
  return {};
}

Result<> add_channel_to(const Json& item, Blueprint& blueprint) {
  if (blueprint.channels.size() == plant::kMaxChannels)
    return fail("the limit is {} channels", plant::kMaxChannels);
  TRY_ASSIGN(blueprint.channels.emplace_back(), channel_in(item));
  return {};
}

Result<> add_subscription_to(const Json& item, Blueprint& blueprint) {
  if (blueprint.subscriptions->size() == kMaxSubscriptionsInBlueprint) {
    return fail("the limit is {} subscriptions; import any more", kMaxSubscriptionsInBlueprint);
  }
  TRY(check_lacks({"share", "runs_code"}, item));
  TRY_ASSIGN(blueprint.subscriptions->emplace_back(), subscription_in(item));
  return {};
}

Result<> add_user_to(const Json& item, Blueprint& blueprint) {
  TRY_ASSIGN(blueprint.users.emplace_back(), plant::decode<plant::User>(item));
  return {};
}

/// Calls `read` with each, and puts its name before an error.
Result<> read_each(const Json& body, const std::string& kind,
                   Result<> (*read)(const Json&, Blueprint&), Blueprint& into) {
  const auto list = body.find(kind + "s");
  if (list == body.end()) return {};
  if (!list->is_array()) return fail("{}s: expected an array, found {}", kind, list->type_name());
  for (const Json& item : *list) {
    const Result<> outcome = check_lacks({}, item).and_then([&] { return read(item, into); });
    if (outcome) continue;
    if (!item.contains("name") || !item.at("name").is_string())
      return fail("a {}: {}", kind, outcome.error().message);
    return fail("{} '{}': {}", kind, item.at("name").get<std::string>(), outcome.error().message);
  }
  return {};
}

Result<Blueprint> blueprint_in(const Json& body) {
  constexpr std::array<std::string_view, 4> kKeys{"schemas", "channels", "subscriptions", "users"};
  TRY(check_lacks({}, body));
  for (const auto& item : body.items()) {
    if (std::ranges::count(kKeys, item.key()) != 0) continue;
    return fail("unknown key '{}'{}", item.key(), did_you_mean(item.key(), kKeys));
  }
  if (!body.contains("channels")) return fail("the key 'channels' is missing");
  Blueprint blueprint;
  if (body.contains("subscriptions")) blueprint.subscriptions.emplace();
  TRY(read_each(body, "schema", add_schemas_to, blueprint));
  TRY(read_each(body, "channel", add_channel_to, blueprint));
  TRY(read_each(body, "subscription", add_subscription_to, blueprint));
  TRY(read_each(body, "user", add_user_to, blueprint));
  return blueprint;
}

/// Those that derive anew, and all that they are to derive from.
std::vector<std::string> channels_to_flood(const Blueprint& blueprint, const Inventory& inventory) {
  std::vector<std::string> names;
  for (const auto& [channel, framing, names_publishers] : blueprint.channels) {
    if (!channel.derived || !inventory.channels().contains(channel.name)) continue;
    names.push_back(channel.name);
    names.insert(names.end(), channel.derived->from.begin(), channel.derived->from.end());
  }
  return names;
}

}  // namespace

Reply export_plant(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const bool leaves_subscriptions, flag_in(request, "without_subscriptions"));
  Json whole{{"schemas", Json::array()}, {"channels", Json::array()}, {"users", Json::array()}};
  std::vector<std::pair<plant::Subscription, plant::Framing>> subscriptions;
  {
    const Deployment::View view = backend.deployment.view();
    const Inventory& inventory = view.inventory;
    for (const plant::IdlFile& idl : inventory.idl_files())
      whole["schemas"].push_back(plant::encode(idl));
    for (const plant::Channel* each : inventory.sources_first())
      whole["channels"].push_back(written_channel(*each, inventory, backend.site));
    for (const plant::User& user : inventory.roster().users) {
      whole["users"].push_back(without_defaults(plant::encode(user), plant::encode(plant::User{})));
    }
    if (leaves_subscriptions) return whole;
    for (const auto& [name, each] : inventory.subscriptions()) {
      if (!belongs_to_plant(each)) continue;
      if (subscriptions.size() == kMaxSubscriptionsInBlueprint) {
        return fail(
            "the plant has over {} subscriptions; add --without-subscriptions, and use penctl sub "
            "export",
            kMaxSubscriptionsInBlueprint);
      }
      subscriptions.emplace_back(each, inventory.channels().at(each.channel).framing);
    }
  }
  Json& list = whole["subscriptions"] = Json::array();
  for (const auto& [each, framing] : subscriptions)
    list.push_back(written_subscription(each, framing));
  return whole;
}

Reply apply_plant(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const bool is_dry_run, flag_in(request, "dry_run"));
  TRY_ASSIGN(Blueprint blueprint, plant::parse_json(request.body).and_then(blueprint_in));
  std::vector<std::string> flooded =
      channels_to_flood(blueprint, backend.deployment.view().inventory);
  std::optional<Switchboard::Floodgate> floodgate;
  if (!is_dry_run) floodgate.emplace(backend.switchboard, std::move(flooded));
  TRY_ASSIGN(const Rebuilding done, backend.controller.apply(std::move(blueprint), is_dry_run));
  if (!is_dry_run) TRY(backend.queues.remove_orphans());

  backend.switchboard.enforce_roster();
  Json reply = reply_with(done.warnings);
  reply["step_count"] = done.steps.size();
  Json& steps = reply["steps"] = Json::array();
  for (const auto& [verb, kind, name] : done.steps) {
    if (steps.size() < kMaxStepsListed)
      steps.push_back({{"verb", verb}, {"kind", kind}, {"name", name}});
  }
  return reply;
}

Outcome<Response> get_backup(const Backend& backend, const Request& /*request*/) {
  return backend.controller.back_up().map([](std::string image) {
    return Response{std::move(image), "application/vnd.sqlite3"};
  });
}

}  // namespace penstock::ctl
