#include "ctl/daemon/api/subscriptions.h"

#include "ctl/daemon/past/journals.h"
#include "ctl/daemon/rules/groups.h"
#include "ctl/daemon/rules/subscription_rules.h"
#include "plant/coding/codec.h"
#include "plant/coding/lines.h"

namespace penstock::ctl {
namespace {

/// With its channel's framing, unless it names one.
Outcome<plant::Subscription> settled_subscription(Json body, const Backend& backend,
                                                  const Caller& caller) {
  TRY_ASSIGN(auto asked, subscription_in(std::move(body)));
  if (!caller.may_see(asked.spec.channel)) {
    return forbid("user '{}' may not read channel '{}'", caller.user->name, asked.spec.channel);
  }
  if (asked.framing) return std::move(asked.spec);
  const Deployment::View view = backend.deployment.view();
  TRY_ASSIGN(const plant::Channel* channel, view.inventory.channel(asked.spec.channel));
  asked.spec.options.framing = channel->framing;
  return std::move(asked.spec);
}

Outcome<Controller::At> place_in(const Request& request) {
  const auto found = request.query.find("at_seq");
  if (found == request.query.end()) return std::nullopt;
  if (!request.caller.is_administrator()) return forbid("--at-seq is for administrators");
  TRY_ASSIGN(plant::Place place, plant::parse_place(found->second));
  return place;
}

/// Not for one who may only see the channel, as even a refusal tells of its events.
Outcome<Controller::From> locate(const std::string& from, const plant::Subscription& subscription,
                                 const Backend& backend, const Caller& caller) {
  if (from.empty()) return std::nullopt;
  if (!caller.is_administrator() && !caller.user->reads.contains(subscription.channel)) {
    return forbid("user '{}' may not read channel '{}'", caller.user->name, subscription.channel);
  }
  return backend.journals.locate(subscription.channel, from);
}

Outcome<> add_line(std::string_view line, Import& import, const Backend& backend,
                   const Caller& caller) {
  TRY_ASSIGN(Json body, object_without({"share", "runs_code"}, line));
  TRY_ASSIGN(const std::string start, take_from(body));
  TRY_ASSIGN(auto subscription, settled_subscription(std::move(body), backend, caller));
  if (!start.empty() && import.rewinds.size() == plant::kMaxCatchUps) {
    return fail("at most {} rows can have a 'from'", plant::kMaxCatchUps);
  }
  TRY_ASSIGN(const Controller::From from, locate(start, subscription, backend, caller));
  if (from) import.rewinds.push_back({subscription.name, *from});
  import.subscriptions.push_back(std::move(subscription));
  return {};
}

/// Its destination, which the appliance may have chosen, and any warnings.
Json news_of(const plant::Subscription& subscription, const Backend& backend) {
  Json reply = reply_with(warnings_about(subscription, backend.deployment.view().inventory));
  if (!subscription.share.empty()) reply["to"] = to_string(subscription.to);
  return reply;
}

}  // namespace

Result<Blueprint::Framed<plant::Subscription>> subscription_in(Json body) {
  TRY(check_lacks({"owner", "own_filter"}, body));
  const bool wants_group = body.value("to", Json{}) == kWantsGroup;
  if (wants_group) body.update({{"to", "0.0.0.0:1"}, {"share", kWantsGroup}});  // until it has one
  TRY_ASSIGN(auto subscription, plant::decode<plant::Subscription>(body));
  const auto framing =
      body.contains("framing") ? std::optional{subscription.options.framing} : std::nullopt;
  return Blueprint::Framed<plant::Subscription>{std::move(subscription), framing};
}

Reply add_subscription(const Backend& backend, const Request& request) {
  TRY_ASSIGN(Json body, object_without({"share", "runs_code"}, request.body));
  TRY_ASSIGN(const std::string start, take_from(body));
  TRY_ASSIGN(auto subscription, settled_subscription(std::move(body), backend, request.caller));
  TRY_ASSIGN(const Controller::At at, place_in(request));
  if (at && !start.empty()) return fail("--from and --at-seq are two places to begin; give one");
  TRY_ASSIGN(const Controller::From from, locate(start, subscription, backend, request.caller));
  // An administrator's belong to the plant, and outlast the token.
  if (!request.caller.is_administrator()) subscription.owner = request.caller.token_id;
  return backend.controller.add_subscription(std::move(subscription), at, from)
      .map([&](const auto& added) { return news_of(added, backend); });
}

Reply import_subscriptions(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const Controller::At at, place_in(request));
  Import import;
  std::string_view rest = request.body;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = plant::take_line(rest);
    if (line.find_first_not_of(" \t\r") == std::string_view::npos) continue;
    if (line.size() > kMaxRequestBody) {
      return fail("line {} is over the limit of {} bytes", number, kMaxRequestBody);
    }
    if (import.lines.size() == plant::kMaxSubscriptions) {
      return fail("line {}: the limit is {} subscriptions", number, plant::kMaxSubscriptions);
    }
    if (const Outcome<> added = add_line(line, import, backend, request.caller); !added) {
      return fail("line {}: {}", number, added.error().message);
    }
    import.lines.push_back(number);
  }
  if (at && !import.rewinds.empty())
    return fail("from and --at-seq are two places to begin; give one");
  const std::size_t count = import.lines.size();
  return backend.controller.import(std::move(import), at).map([&] {
    return Json{{"added", count}};
  });
}

Reply set_filter(const Backend& backend, const Request& request) {
  TRY_ASSIGN(Json body, object_without({"name"}, request.body));
  for (const auto& item : body.items()) {
    if (item.key() == "filter" || item.key() == "snapshot") continue;
    return fail("only 'filter' can be changed, not '{}'", item.key());
  }
  const Json snapshot = body.value("snapshot", Json(false));
  if (!snapshot.is_boolean())
    return fail("snapshot: expected true or false, found {}", snapshot.type_name());
  const Json& filter = body["filter"];
  if (!filter.is_string()) return fail("filter: expected a string, found {}", filter.type_name());
  TRY_ASSIGN(const Controller::At at, place_in(request));
  return backend.controller
      .set_filter(name_in(request), filter.get<std::string>(), at, request.caller, snapshot)
      .map([&](const auto& changed) { return news_of(changed, backend); });
}

Reply remove_subscription(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const Controller::At at, place_in(request));
  return done(backend.controller.remove_subscription(name_in(request), at, request.caller));
}

Reply hold_lease(const Backend& backend, const Request& request) {
  TRY_ASSIGN(Json body, object_without({"name", "share"}, request.body));
  TRY(check_name("lease", name_in(request)));
  body["name"] = request.caller.own(name_in(request));
  TRY_ASSIGN(const std::string start, take_from(body));
  const bool is_direct = body.value("direct", Json{}) == true;
  if (body.value("direct", Json{}).is_boolean()) body.erase("direct");
  TRY_ASSIGN(auto subscription, settled_subscription(std::move(body), backend, request.caller));
  if (!subscription.share.empty()) return fail("to: a lease names its own destination");
  subscription.owner = request.caller.token_id;
  const bool is_plain =
      start.empty() && !subscription.has_snapshot && !subscription.options.is_always_open();
  if (is_direct && !is_plain) return fail("a direct lease gets only what is published from now on");
  TRY_ASSIGN(const Controller::From from, locate(start, subscription, backend, request.caller));
  if (is_direct) return done(backend.switchboard.introduce(subscription, Clock::now()));
  return done(backend.controller.hold_lease(std::move(subscription), Clock::now(),
                                            request.is_from_penstockd, from));
}

Reply renew_lease(const Backend& backend, const Request& request) {
  if (backend.switchboard.renew(request.caller.own(name_in(request)), Clock::now()))
    return Json::object();
  return done(backend.controller.renew_lease(request.caller.own(name_in(request)), Clock::now()));
}

Reply end_lease(const Backend& backend, const Request& request) {
  if (backend.switchboard.withdraw(request.caller.own(name_in(request)))) return Json::object();
  return done(backend.controller.end_lease(request.caller.own(name_in(request))));
}

}  // namespace penstock::ctl
