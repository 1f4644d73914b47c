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
    return {.words = "channel add",
            .summary = "Start receiving a feed",
            .flags = {name_argument(channel_.name, "A name for the channel"),
                      {"--schema", "TYPE", &channel_.schema, "The type of its events", true},
                      {"--listen", "ADDR:PORT", &listen_,
                       "Where the feed arrives, unicast or multicast; twice for the A and B lines"},
                      {"--framing", "moldudp64", &framing_, "How the feed's packets are framed"},
                      {"--via", "PORTNAME", &channel_.via,
                       "The port to listen on (default: the first)"},
                      {"--gap-timeout", "DURATION", &gap_timeout_,
                       "How long to wait for missing events (default: " + gap_timeout_ + ")"},
                      {"--stale-after", "DURATION", &stale_after_,
                       "The silence after which heartbeats stop (default: " + stale_after_ + ")"}},
            .examples = {"penctl channel add nasdaq --schema itch50 --listen 233.54.12.111:26477",
                         "penctl channel add both --schema itch50 --listen 239.0.0.1:26477 "
                         "--listen 239.0.0.2:26477"}};
  }

  Result<> run(const Context& context) override {
    for (const std::string& line : listen_) {
      TRY_ASSIGN(channel_.listen.emplace_back(), of_flag("--listen", parse_endpoint(line)));
    }
    TRY_ASSIGN(channel_.framing, of_flag("--framing", plant::parse_framing(framing_)));
    TRY_ASSIGN(channel_.gap_timeout, of_flag("--gap-timeout", parse_duration(gap_timeout_)));
    TRY_ASSIGN(channel_.stale_after, of_flag("--stale-after", parse_duration(stale_after_)));
    plant::Json body = plant::encode(channel_);
    body.erase("incarnation");
    TRY_ASSIGN(const auto api, context.api());
    return api.post(kChannels.path(), body);
  }

  plant::Channel channel_;
  std::vector<std::string> listen_;
  std::string framing_{to_string(channel_.framing)};
  std::string gap_timeout_ = format_duration(channel_.gap_timeout);
  std::string stale_after_ = format_duration(channel_.stale_after);
};

class RemoveChannel : public Command {
  Usage usage() override {
    return {.words = "channel rm",
            .summary = "Stop receiving a feed",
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
  commands.push_back(make_list(kChannels, "List the channels",
                               {"name", "schema", "framing", "listen", "via", "subscriptions"}));
  commands.push_back(make_show(kChannels, "Show a channel's settings",
                               {"name", "schema", "framing", "listen", "via", "gap_timeout",
                                "stale_after", "subscriptions", "fault"}));
}

}  // namespace penstock::penctl
