#include "ctl/daemon/api/channels.h"

#include "ctl/daemon/access/secrets.h"
#include "ctl/daemon/api/views.h"
#include "ctl/daemon/past/queues.h"
#include "plant/coding/codec.h"

namespace penstock::ctl {
namespace {

void add_direct_subscribers(Json& shown, const Backend& backend) {
  if (shown.at("direct"))
    shown["direct_subscribers"] = backend.switchboard.subscribers_of(shown.at("name"));
}

Result<> check_derivation_keys(const Json& derivation) {
  return check_lacks({"has_output", "has_state"}, derivation);
}

Result<> check_spread_keys(const Json& spread) {
  return check_lacks({"id", "number", "added_at"}, spread);
}

/// With what this caller needs in order to publish.
Json show_to(const Caller& caller, const plant::Channel& channel, const Deployment::View& view,
             const Site& site) {
  Json shown = show_channel(channel, view, site);
  const bool may_publish = !caller.user || caller.user->may_write(channel.name);
  shown["may_publish"] = may_publish;
  if (!may_publish || channel.admission.passes.empty()) return shown;
  std::uint64_t pass = caller.user ? 0 : channel.admission.passes.front();
  for (const plant::UserToken& token : view.inventory.roster().tokens) {
    if (token.id == caller.token_id) pass = pass_of(token, channel.name);
  }
  shown["pass"] = fmt::format("{:016x}", pass);
  return shown;
}

Reply edit_channel(const Backend& backend, const std::string& name, const Json& patch) {
  if (patch.size() != patch.count("allow_from") + patch.count("publishers") +
                          patch.count("journal") + patch.count("cluster")) {
    return fail("change a derivation apart from a channel's other settings");
  }
  if (patch.contains("cluster")) TRY(check_spread_keys(patch.at("cluster")));
  return done(backend.controller.edit_channel(name, [&](plant::Channel& channel) -> Result<> {
    if (patch.contains("journal") && (!channel.journal || !patch.at("journal").is_object())) {
      return fail("a channel has a journal, or none, from when it is added");
    }
    Json merged = plant::encode(channel);
    merged.update(patch, true);
    TRY_ASSIGN(channel, plant::decode<plant::Channel>(merged));
    return {};
  }));
}

std::set<std::string> journaled_channels(const Backend& backend) {
  std::set<std::string> names;
  const Deployment::View view = backend.deployment.view();
  for (const auto& [name, channel] : view.inventory.channels()) {
    if (channel.journal) names.insert(name);
  }
  return names;
}

}  // namespace

Result<Blueprint::Framed<plant::Channel>> channel_in(Json body) {
  TRY(check_lacks({"incarnation", "idl", "passes", "route"}, body));
  if (!body.value("cluster", Json{}).is_null()) TRY(check_spread_keys(body.at("cluster")));
  if (!body.value("derived", Json{}).is_null()) {
    TRY(check_derivation_keys(body.at("derived")));
    body.emplace("schema", "");
  }
  TRY_ASSIGN(auto channel, plant::decode<plant::Channel>(body));
  const auto framing = body.contains("framing") ? std::optional{channel.framing} : std::nullopt;
  return Blueprint::Framed<plant::Channel>{std::move(channel), framing,
                                           body.contains("publishers")};
}

Reply list_channels(const Backend& backend, const Request& request) {
  Json list = Json::array();
  {
    const Deployment::View view = backend.deployment.view();
    for (const auto& [name, channel] : view.inventory.channels()) {
      if (request.caller.may_see(name))
        list.push_back(show_to(request.caller, channel, view, backend.site));
    }
  }
  for (Json& shown : list) add_direct_subscribers(shown, backend);
  return Json{{"channels", std::move(list)}};
}

Reply get_channel(const Backend& backend, const Request& request) {
  if (!request.caller.may_see(name_in(request))) {
    return forbid("user '{}' may not use channel '{}'", request.caller.user->name,
                  name_in(request));
  }
  Json shown;
  {
    const Deployment::View view = backend.deployment.view();
    const Result<const plant::Channel*> found = view.inventory.channel(name_in(request));
    if (!found) return not_found(found.error());
    shown = show_to(request.caller, **found, view, backend.site);
  }
  add_direct_subscribers(shown, backend);
  return shown;
}

Reply add_channel(const Backend& backend, const Request& request) {
  TRY_ASSIGN(auto asked, plant::parse_json(request.body).and_then(channel_in));
  auto& [channel, framing, names_publishers] = asked;
  if (channel.derived)
    return backend.controller.derive(std::move(channel), framing).map(reply_with);
  if (!framing) {
    TRY_ASSIGN(const KnownSchemaPtr schema,
               backend.deployment.view().inventory.schema(channel.schema));
    channel.framing = schema->framing;
  }
  if (!names_publishers) settle_publishers(channel, backend.site);
  return done(backend.controller.add_channel(std::move(channel)));
}

/// The body is a JSON merge patch of the channel's derivation, or of its admission and retention.
Reply revise_channel(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const Json patch, plant::parse_json(request.body));
  TRY(check_derivation_keys(patch));
  if (patch.contains("allow_from") || patch.contains("publishers") || patch.contains("journal") ||
      patch.contains("cluster")) {
    return edit_channel(backend, name_in(request), patch);
  }
  const auto revise = [&](plant::Derivation derivation) -> Result<plant::Derivation> {
    if (derivation.code) derivation.code->parameters.clear();
    Json merged = plant::encode(derivation);
    merged.merge_patch(patch);
    const Json code = merged.value("code", Json{});
    if (code.is_object() && !code.contains("text"))
      return fail("channel '{}' has no code", name_in(request));
    return plant::decode<plant::Derivation>(merged);
  };
  std::vector<std::string> affected{std::string{name_in(request)}};
  for (const Json& source : patch.contains("from") ? patch.at("from") : Json{}) {
    if (source.is_string()) affected.push_back(source.get<std::string>());
  }
  const Switchboard::Floodgate floodgate{backend.switchboard, std::move(affected)};
  return backend.controller.revise(name_in(request), revise).map(reply_with);
}

Reply remove_channel(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const bool force, flag_in(request, "force"));
  std::set<std::string> gone = journaled_channels(backend);
  TRY(backend.controller.remove_channel(name_in(request), force));
  for (const std::string& name : journaled_channels(backend)) gone.erase(name);
  for (const std::string& name : gone) {
    TRY(backend.queues.remove_all_of(name));
    TRY(backend.journals.erase(name));
  }
  return Json::object();
}

Reply ask_demand(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const auto question, plant::deserialize<plant::DemandQuestion>(request.body));
  if (const auto& user = request.caller.user; user && !user->may_write(question.channel)) {
    return forbid("user '{}' may not publish to channel '{}'", user->name, question.channel);
  }
  return backend.switchboard
      .ask(request.caller.own(name_in(request)), question.channel, question.version, Clock::now())
      .map([](const Switchboard::Answer& answer) {
        Json reply{{"version", answer.version}};
        if (answer.demand) reply["demand"] = plant::encode(*answer.demand);
        return reply;
      });
}

Reply forget_publisher(const Backend& backend, const Request& request) {
  backend.switchboard.forget_publisher(request.caller.own(name_in(request)));
  return Json::object();
}

}  // namespace penstock::ctl
