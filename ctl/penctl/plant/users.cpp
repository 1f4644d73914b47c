#include "plant/users.h"

#include <nlohmann/json.hpp>

#include "ctl/penctl/browse.h"
#include "ctl/penctl/commands.h"
#include "ctl/penctl/output.h"

namespace penstock::penctl {
namespace {

const Collection kUsers{.word = "user", .key = "users"};
const Collection kTokens{.word = "token", .key = "tokens"};

/// Adds and changes. Each flag that is given replaces all that the user had of its kind.
class PutUser : public Command {
 public:
  explicit PutUser(bool is_new) : is_new_{is_new} {}

 private:
  /// An empty value leaves the list empty.
  template <typename Check>
  ctl::Reader list_of(const char* key, Check check) {
    return {.read = [=, this](std::string_view text) -> Result<> {
              body_.emplace(key, Json::array());
              if (text.empty()) return {};
              TRY(check(text));
              body_[key].push_back(text);
              return {};
            },
            .repeats = true};
  }

  Result<> add_read(std::string_view text) {
    body_.emplace("reads", Json::object());
    if (text.empty()) return {};
    const std::size_t colon = text.find(':');
    const std::string channel{text.substr(0, colon)};
    const std::string_view filter = colon != std::string_view::npos ? text.substr(colon + 1) : "";
    if (colon != std::string_view::npos &&
        filter.find_first_not_of(" \t\r\n") == std::string_view::npos) {
      return fail("there is no filter after the colon; leave that out to allow all of '{}'",
                  channel);
    }
    if (body_["reads"].emplace(channel, filter).second) return {};
    return fail("channel '{}' is given twice; join its filters with ||", channel);
  }

  Usage usage() override {
    return {
        .words = is_new_ ? "user add" : "user set",
        .summary = is_new_
                       ? "Add a user, who may do only what is given here"
                       : "Change a user at once. A flag replaces its whole list, and '' empties it",
        .flags =
            {name_argument(name_, "The user"),
             {"--role", "view|subscribe|publish|admin", list_of("roles", plant::parse_role),
              "One for each role", is_new_},
             {"--read", "CHANNEL[:FILTER]",
              ctl::Reader{std::bind_front(&PutUser::add_read, this), true},
              "A channel to subscribe to, and a filter that is forced on all that they get of it"},
             {"--write", "CHANNEL", list_of("writes", [](std::string_view) { return Result<>{}; }),
              "A channel to publish to"},
             {"--to", "ADDR[/BITS]", list_of("destinations", parse_subnet),
              "Hosts or groups that their streams may go to"},
             {"--max-subscriptions", "N", &quota_, "Leases included (default: 1000)"}},
        .examples = {
            is_new_
                ? R"(penctl user add tech --role subscribe --to 10.2.0.0/24 --read 'nasdaq:stock in ("AAPL", "MSFT")')"
                : "penctl user set tech --max-subscriptions 50"}};
  }

  Result<> run(const Context& context) override {
    if (quota_) body_["max_subscriptions"] = *quota_;
    if (body_.empty()) return fail("there is nothing to change; see penctl user set --help");
    if (is_new_) body_["name"] = name_;
    TRY_ASSIGN(const auto api, context.api());
    return (is_new_ ? api.post(kUsers.path(), body_) : api.patch(kUsers.path_of(name_), body_))
        .map(print_warnings);
  }

  bool is_new_;
  std::string name_;
  std::optional<std::uint64_t> quota_;
  Json body_ = Json::object();
};

class AddToken : public Command {
  Usage usage() override {
    return {.words = "token add",
            .summary = "Make a token for a user, and print it this once",
            .flags = {{"USER", "", &user_, "Whose it is", true}},
            .examples = {"(umask 077; penctl token add tech > tech.token)"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto api, context.api());
    TRY_ASSIGN(const Json token, api.post(kTokens.path(), {{"user", user_}}));
    context.json ? print_json(token) : fmt::print("{}\n", cell_of(token.at("token")));
    return {};
  }

  std::string user_;
};

class RevokeToken : public Command {
  Usage usage() override {
    return {.words = "token rm",
            .summary = "Revoke a token, and end the subscriptions that were made with it",
            .flags = {{"ID", "", &id_, "As penctl token ls shows it", true}},
            .examples = {"penctl token rm tech.3f2a9c01"}};
  }

  Result<> run(const Context& context) override {
    // Or else it would end up in the audit log.
    if (id_.find('.') == std::string::npos)
      return fail("that is not a token's id; see penctl token ls");
    TRY_ASSIGN(const auto api, context.api());
    return api.remove(kTokens.path_of(id_));
  }

  std::string id_;
};

class ShowAudit : public Command {
  Usage usage() override {
    return {.words = "audit",
            .summary = "List the latest changes that were asked for, and by whom",
            .flags = {{"--limit", "N", &limit_, "How many (default: 50)"}},
            .examples = {"penctl audit --limit 1000 --json"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto api, context.api());
    TRY_ASSIGN(Json reply, api.get(fmt::format("/v1/audit?limit={}", limit_.value_or(50))));
    Json& entries = reply.at("entries");
    if (context.json) {
      print_json(entries);
      return {};
    }
    for (Json& entry : entries) {
      const Json body = plant::parse_json(entry.value("body", "")).value_or(Json{});
      entry["name"] = body.is_object() ? body.value("name", body.value("user", Json{})) : Json{};
    }
    print_listing(entries, {"time", "user", "from", "method", "path", "name", "refused"});
    return {};
  }

  std::optional<std::uint64_t> limit_;
};

}  // namespace

void add_user_commands(Commands& commands) {
  commands.push_back(std::make_unique<PutUser>(true));
  commands.push_back(std::make_unique<PutUser>(false));
  commands.push_back(make_remove(kUsers, "Remove a user, with their tokens and subscriptions"));
  commands.push_back(make_list(kUsers, "List the users",
                               {"name", "roles", "destinations", "tokens", "subscriptions"}));
  commands.push_back(make_show(kUsers, "Show what a user may do",
                               {"name", "roles", "reads", "writes", "destinations",
                                "max_subscriptions", "tokens", "subscriptions"}));
  commands.push_back(std::make_unique<AddToken>());
  commands.push_back(std::make_unique<RevokeToken>());
  commands.push_back(
      make_list(kTokens, "List the tokens, without their secrets", {"id", "user", "created"}));
  commands.push_back(std::make_unique<ShowAudit>());
}

}  // namespace penstock::penctl
