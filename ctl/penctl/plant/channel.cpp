#include <nlohmann/json.hpp>

#include "ctl/penctl/browse.h"
#include "ctl/penctl/commands.h"
#include "ctl/penctl/flags/admission_flags.h"
#include "ctl/penctl/flags/journal_flags.h"
#include "ctl/penctl/flags/spread_flags.h"
#include "plant/coding/codec.h"
#include "plant/plant.h"

namespace penstock::penctl {
namespace {

Result<std::string> as_text(std::string_view text) { return std::string{text}; }

class AddChannel : public Command {
  Usage usage() override {
    Usage usage{
        .words = "channel add",
        .summary = "Add a channel, for a feed or for programs to publish to",
        .flags = {name_argument(channel_.name, "A name for the channel"),
                  {"--schema", "TYPE", &channel_.schema, "The type of its events", true},
                  {"--listen", "ADDR:PORT", ctl::each_parsed(&channel_.listen, parse_endpoint),
                   "Where a feed arrives, unicast or multicast; twice for the A and B lines. A "
                   "native channel needs none"},
                  {"--framing", "native|moldudp64|iextp", parsed(&framing_, plant::parse_framing),
                   "How its packets are framed (default: the schema's, or native)"},
                  {"--via", "PORTNAME", ctl::each_parsed(&ports_, as_text),
                   "The port to listen on (default: the first); twice if the lines have one each"},
                  {"--recover-from", "ADDR:PORT", parsed(&channel_.recover_from, parse_endpoint),
                   "The exchange's MoldUDP64 re-request server"},
                  {"--from-start", "", &channel_.from_start,
                   "Fetch a session from its first event, however late it is first seen"},
                  {"--recovery-port", "PORT", &recovery_port_,
                   "Where to take subscribers' requests (default: a free one, which then stays)"},
                  {"--twin", "ADDR:PORT", parsed(&channel_.twin, parse_endpoint),
                   "The --twin-listen of another appliance that sends the same streams"},
                  {"--twin-listen", "ADDR:PORT", parsed(&channel_.twin_listen, parse_endpoint),
                   "Where to hear from that appliance"},
                  {"--twin-via", "PORTNAME", &channel_.twin_via,
                   "The port to reach it by (default: the first)"},
                  {"--on-demand", "", &channel_.on_demand,
                   "Have publishers hold back the events that nobody wants"},
                  {"--direct", "", &channel_.is_direct,
                   "The same, and have them send straight to libpenstock's subscribers"},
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
    add_admission_flags(usage.flags, settings_);
    add_spread_flags(usage.flags, settings_, true);
    journal_.add_to(usage.flags);
    return usage;
  }

  Result<> run(const Context& context) override {
    if (ports_.size() > plant::kMaxLines) {
      return fail("--via is given once, or once for each of two lines");
    }
    if (!ports_.empty()) channel_.via = ports_.front();
    if (ports_.size() == plant::kMaxLines) channel_.via_b = ports_.back();
    plant::Json body = plant::encode(channel_);
    for (const char* daemons_own : {"incarnation", "idl", "framing"}) body.erase(daemons_own);
    body.update(settings_);
    journal_.fill_in(body);
    if (workers_) body["workers"] = *workers_;
    if (recovery_port_) body["recovery_port"] = *recovery_port_;
    if (framing_) body["framing"] = to_string(*framing_);
    TRY_ASSIGN(const auto api, context.api());
    TRY(api.post(kChannels.path(), body));
    return {};
  }

  plant::Channel channel_;
  plant::Json settings_ = plant::Json::object();
  JournalFlags journal_;
  std::optional<plant::Framing> framing_;
  std::vector<std::string> ports_;
  std::optional<std::uint64_t> workers_;
  std::optional<std::uint64_t> recovery_port_;
};

class RemoveChannel : public Command {
  Usage usage() override {
    return {.words = "channel rm",
            .summary = "Remove a channel",
            .flags = {name_argument(name_, "The channel"),
                      {"--force", "", &force_,
                       "Remove its subscriptions and journal too, and all that derives from it"}},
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
  commands.push_back(make_list(
      kChannels, "List the channels",
      {"name", "schema", "framing", "listen", "address", "from", "via", "subscriptions"}));
  commands.push_back(make_show(kChannels, "Show a channel's settings",
                               {"name",          "schema",        "framing",
                                "listen",        "address",       "via",
                                "via_b",         "host",          "workers",
                                "recover_from",  "from_start",    "gap_timeout",
                                "stale_after",   "recovery_port", "twin",
                                "twin_listen",   "twin_via",      "allow_from",
                                "publishers",    "on_demand",     "direct",
                                "derived",       "journal",       "cluster",
                                "subscriptions", "leases",        "direct_subscribers",
                                "fault"}));
}

}  // namespace penstock::penctl
