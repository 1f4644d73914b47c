#include "plant/queue.h"

#include <nlohmann/json.hpp>

#include "ctl/penctl/browse.h"
#include "ctl/penctl/commands.h"
#include "ctl/penctl/feed/query.h"
#include "ctl/penctl/flags/journal_flags.h"
#include "plant/coding/codec.h"

namespace penstock::penctl {
namespace {

const Collection kQueues{.word = "queue", .key = "queues"};

class AddQueue : public Command {
  Usage usage() override {
    std::vector<Flag> flags{name_argument(queue_.name, "A name for the queue"),
                            {"--channel", "NAME", &queue_.channel,
                             "Where the events come from; it needs a journal", true}};
    query_.add_filter_flags(flags, {});
    flags.insert(
        flags.end(),
        {from_flag(from_),
         {"--key", "FIELD", &queue_.key,
          "Give the events with one value of this field to one member, in order"},
         {"--ack-within", "DURATION", parsed(&queue_.ack_within, parse_duration),
          "How long a member has, before an event goes out again (default: " +
              format_duration(queue_.ack_within) + ")"},
         {"--max-tries", "N", &max_tries_,
          fmt::format("After this many, an event is set aside (default: {})", queue_.max_tries)},
         {"--durable", "", &queue_.is_durable,
          "Make it a durable subscription: one client, and every event in order"}});
    return {.words = "queue add",
            .summary = "Have a group of clients share the events that match a filter",
            .flags = std::move(flags),
            .examples = {"penctl queue add fills --channel orders --key account",
                         "penctl queue add audit --channel orders --durable --from start"}};
  }

  Result<> run(const Context& context) override {
    queue_.filter = query_.filter;
    queue_.follow = query_.follow;
    queue_.include_status = query_.include_status;
    plant::Json body = plant::encode(queue_);
    for (const char* daemons_own : {"owner", "origin"}) body.erase(daemons_own);
    body["from"] = from_;
    if (max_tries_) body["max_tries"] = *max_tries_;
    TRY_ASSIGN(const auto api, context.api());
    TRY(api.post(kQueues.path(), body));
    return {};
  }

  plant::Queue queue_;
  Query query_;
  std::string from_;
  std::optional<std::uint64_t> max_tries_;
};

class SetAside : public Command {
  Usage usage() override {
    return {.words = "queue aside",
            .summary = "Print the events that a queue has set aside, as JSON Lines",
            .flags = {name_argument(name_, "The queue"),
                      {"--retry", "", &retries_, "Put them back in the queue instead"},
                      {"--discard", "", &discards_, "Or forget them", false, {"--retry"}}},
            .examples = {"penctl queue aside fills", "penctl queue aside fills --retry"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto api, context.api());
    const std::string path = client::item_path("/v1/set-aside", name_);
    if (retries_ || discards_) return api.remove(fmt::format("{}?retry={}", path, retries_));
    return api.download(path).map([](const std::string& lines) { fmt::print("{}", lines); });
  }

  std::string name_;
  bool retries_ = false;
  bool discards_ = false;
};

}  // namespace

void add_queue_commands(Commands& commands) {
  commands.push_back(std::make_unique<AddQueue>());
  commands.push_back(make_remove(kQueues, "Remove a queue or a durable subscription"));
  commands.push_back(make_list(kQueues, "List the queues and durable subscriptions",
                               {"name", "channel", "durable", "members", "filter"}));
  commands.push_back(make_show(kQueues, "Show a queue's settings and counters",
                               {"name", "channel", "durable", "owner", "filter", "follow",
                                "include_status", "key", "ack_within", "max_tries", "members",
                                "unacknowledged", "acknowledged", "set_aside", "missing"}));
  commands.push_back(std::make_unique<SetAside>());
}

}  // namespace penstock::penctl
