#include "ctl/daemon/api/users.h"

#include "base/diagnostic.h"
#include "ctl/daemon/access/entitlements.h"
#include "ctl/daemon/access/secrets.h"
#include "ctl/daemon/api/pages.h"
#include "ctl/daemon/past/queues.h"
#include "plant/coding/codec.h"

namespace penstock::ctl {
namespace {

using plant::Roster;
using plant::User;
using plant::UserToken;

Outcome<User*> find_user(Roster& roster, std::string_view name) {
  const auto found = std::ranges::find(roster.users, name, &User::name);
  if (found != roster.users.end()) return &*found;
  std::vector<std::string_view> names(roster.users.size());
  std::ranges::transform(roster.users, names.begin(), &User::name);
  return refuse(Refusal::Kind::kNotFound,
                fmt::format("there is no user '{}'{}", name, did_you_mean(name, names)));
}

std::size_t count_tokens(const Roster& roster, std::string_view user) {
  return std::ranges::count_if(
      roster.tokens, [&](const UserToken& each) { return plant::user_of_token(each.id) == user; });
}

Json show_user(const User& user, const Inventory& inventory) {
  const auto owned = inventory.owned().find(user.name);
  Json shown = plant::encode(user);
  shown["tokens"] = count_tokens(inventory.roster(), user.name);
  shown["subscriptions"] = owned != inventory.owned().end() ? owned->second.size() : 0;
  return shown;
}

/// `edit` may add warnings.
Reply edit_roster(const Backend& backend, const std::string& user,
                  const Controller::EditRoster& edit) {
  std::vector<std::string> warnings;
  const Outcome<> edited =
      backend.controller.edit_roster([&](Roster& roster, const Inventory& inventory) -> Outcome<> {
        if (Outcome<> made = edit(roster, inventory); !made) return made;
        if (const User* now = roster.user(user)) {
          TRY_ASSIGN(warnings, check_user(*now, inventory));
        }
        return {};
      });
  backend.switchboard.enforce_roster();
  return edited.map([&] { return reply_with(warnings); });
}

}  // namespace

Reply list_users(const Backend& backend, const Request& /*request*/) {
  const Deployment::View view = backend.deployment.view();
  Json list = Json::array();
  for (const User& user : view.inventory.roster().users)
    list.push_back(show_user(user, view.inventory));
  return Json{{"users", std::move(list)}};
}

Reply get_user(const Backend& backend, const Request& request) {
  const Deployment::View view = backend.deployment.view();
  Roster roster = view.inventory.roster();
  return find_user(roster, name_in(request)).map([&](const User* user) {
    return show_user(*user, view.inventory);
  });
}

Reply add_user(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const auto user, plant::deserialize<User>(request.body));
  return edit_roster(backend, user.name, [&](Roster& roster, const Inventory&) -> Outcome<> {
    if (roster.user(user.name) != nullptr) return fail("user '{}' already exists", user.name);
    if (roster.users.size() >= plant::kMaxUsers)
      return fail("the appliance is at the limit of {} users", plant::kMaxUsers);
    roster.users.insert(std::ranges::lower_bound(roster.users, user.name, {}, &User::name), user);
    return {};
  });
}

/// Each key that the body has replaces the user's.
Reply change_user(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const Json keys, object_without({"name"}, request.body));
  return edit_roster(backend, name_in(request), [&](Roster& roster, const Inventory&) {
    return find_user(roster, name_in(request)).and_then([&](User* user) -> Outcome<> {
      Json changed = plant::encode(*user);
      changed.update(keys);
      TRY_ASSIGN(*user, plant::decode<User>(changed));
      return {};
    });
  });
}

Reply remove_user(const Backend& backend, const Request& request) {
  const std::string& name = name_in(request);
  Reply removed = edit_roster(backend, name, [&](Roster& roster, const Inventory&) {
    return find_user(roster, name).map([&](const User*) {
      std::erase_if(roster.users, [&](const User& each) { return each.name == name; });
      std::erase_if(roster.tokens,
                    [&](const UserToken& each) { return plant::user_of_token(each.id) == name; });
    });
  });
  TRY(backend.queues.remove_orphans());
  return removed;
}

Reply list_tokens(const Backend& backend, const Request& /*request*/) {
  const Deployment::View view = backend.deployment.view();
  Json list = Json::array();
  for (const auto& [id, hash, created] : view.inventory.roster().tokens) {
    list.push_back({{"id", id}, {"user", plant::user_of_token(id)}, {"created", created}});
  }
  return Json{{"tokens", std::move(list)}};
}

Reply add_token(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const Json body, plant::parse_json(request.body));
  if (!body.is_object() || body.size() != 1 || !body.value("user", Json{}).is_string()) {
    return fail(R"(expected {{"user": "NAME"}})");
  }
  const std::string name = body.at("user");
  NewToken token;
  const Outcome<> added =
      backend.controller.edit_roster([&](Roster& roster, const Inventory&) -> Outcome<> {
        if (const auto user = find_user(roster, name); !user)
          return fail("{}", user.error().message);
        if (count_tokens(roster, name) >= plant::kMaxTokensOfUser) {
          return fail("user '{}' is at the limit of {} tokens", name, plant::kMaxTokensOfUser);
        }
        token = make_token(name, roster);
        roster.tokens.push_back(token.record);
        return {};
      });
  return added.map([&] { return Json{{"id", token.record.id}, {"token", token.secret}}; });
}

Reply revoke_token(const Backend& backend, const Request& request) {
  const std::string& id = name_in(request);
  const Outcome<> revoked = backend.controller.edit_roster([&](Roster& roster,
                                                               const Inventory&) -> Outcome<> {
    if (std::erase_if(roster.tokens, [&](const UserToken& each) { return each.id == id; }) != 0)
      return {};
    // It is not quoted, in case it is the secret.
    return refuse(Refusal::Kind::kNotFound, "there is no token with that id; see penctl token ls");
  });
  backend.switchboard.enforce_roster();
  return done(revoked);
}

Reply get_audit(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const std::size_t limit, limit_in(request));
  TRY_ASSIGN(Json entries, backend.audit.latest(limit));
  return Json{{"entries", std::move(entries)}};
}

}  // namespace penstock::ctl
