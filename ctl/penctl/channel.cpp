#include <nlohmann/json.hpp>

#include "ctl/penctl/browse.h"
#include "ctl/penctl/commands.h"
#include "plant/codec.h"
#include "plant/plant.h"

namespace penstock::penctl {
namespace {

const Collection kChannels{.word = "channel", .key = "channels"};

class AddChannel : public Command {
  Usage usage() override {
    return {
        .words = "channel add",
        .summary = "Add a channel, for a feed or for programs to publish to",
        .flags = {name_argument(channel_.name, "A name for the channel"),
                  {"--schema", "TYPE", &channel_.schema, "The type of its events", true},
                  {"--listen", "ADDR:PORT", ctl::each_parsed(&channel_.listen, parse_endpoint),
                   "Where a feed arrives, unicast or multicast; twice for the A and B lines. A "
                   "native channel needs none"},
                  {"--framing", "native|moldudp64|iextp", parsed(&framing_, plant::parse_framing),
                   "How its packets are framed (default: the schema's, or native)"},
                  {"--via", "PORTNAME", &channel_.via,
                   "The port to listen on (default: the first)"},
                  {"--workers", "N", &workers_,
                   "How many workers share the matching and the streams (default: 1)"},
                  {"--gap-timeout", "DURATION", parsed(&channel_.gap_timeout, parse_duration),
                   "How long to wait for missing events (default: " +
                       format_duration(channel_.gap_timeout) + ")"},
                  {"--stale-after", "DURATION", parsed(&channel_.stale_after, parse_duration),
                   "The silence after which heartbeats stop (default: " +
                       format_duration(channel_.stale_after) + ")"}},
        .examples = {"penctl channel add books --schema md::Book",
                     "penctl channel add nasdaq --schema itch50 --listen 233.54.12.111:26477",
                     "penctl channel add both --schema itch50 --listen 239.0.0.1:26477 "
                     "--listen 239.0.0.2:26477"}};
  }

  Result<> run(const Context& context) override {
    plant::Json body = plant::encode(channel_);
    for (const char* daemons_own : {"incarnation", "idl", "framing"}) body.erase(daemons_own);
    if (workers_) body["workers"] = *workers_;
    if (framing_) body["framing"] = to_string(*framing_);
    TRY_ASSIGN(const auto api, context.api());
    TRY(api.post(kChannels.path(), body));
    return {};
  }

  plant::Channel channel_;
  std::optional<plant::Framing> framing_;
  std::optional<std::uint64_t> workers_;
};

class RemoveChannel : public Command {
  Usage usage() override {
    return {.words = "channel rm",
            .summary = "Remove a channel",
            .flags = {name_argument(name_, "The channel"),
                      {"--force", "", &force_, "Remove its subscriptions too"}},
            .examples = {"penctl channel rm nasdaq --force"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto api, context.api());
    return api.remove(fmt::format("{}?force={}", kChannels.path_of(name_), force_));
  }

  std::string name_;
  bool force_ = false;
};

}  // namespace

void add_channel_commands(Commands& commands) {
  commands.push_back(std::make_unique<AddChannel>());
  commands.push_back(std::make_unique<RemoveChannel>());
  commands.push_back(
      make_list(kChannels, "List the channels",
                {"name", "schema", "framing", "listen", "address", "via", "subscriptions"}));
  commands.push_back(
      make_show(kChannels, "Show a channel's settings",
                {"name", "schema", "framing", "listen", "address", "via", "host", "workers",
                 "gap_timeout", "stale_after", "subscriptions", "fault"}));
}

}  // namespace penstock::penctl
