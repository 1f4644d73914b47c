#include <nlohmann/json.hpp>

#include "ctl/penctl/browse.h"
#include "ctl/penctl/commands.h"
#include "ctl/penctl/flags/flow_flags.h"
#include "ctl/penctl/flags/journal_flags.h"
#include "ctl/penctl/output.h"
#include "plant/coding/codec.h"
#include "plant/plant.h"

namespace penstock::penctl {
namespace {

Result<std::string> parse_destination(std::string_view text) {
  if (text == "auto") return "auto";
  return parse_endpoint(text).map([](Endpoint endpoint) { return to_string(endpoint); });
}

/// A group that the appliance chose goes to standard output, for a script to take.
void print_news(const Json& reply, const Context& context) {
  print_warnings(reply);
  if (!reply.contains("to")) return;
  context.json ? print_json({{"to", reply.at("to")}}) : fmt::print("{}\n", cell_of(reply.at("to")));
}

class AddSubscription : public Command {
  Usage usage() override {
    plant::StreamOptions& options = subscription_.options;
    Usage usage{
        .words = "sub add",
        .summary = "Send the events of a channel that match a filter to a destination",
        .flags =
            {name_argument(subscription_.name, "A name for the subscription"),
             {"--channel", "NAME", &subscription_.channel, "Where the events come from", true},
             {"--to", "ADDR:PORT|auto", parsed(&to_, parse_destination),
              "Where they go, unicast or multicast. With auto the appliance picks a group, which "
              "identical filters share, and prints it",
              true},
             {"--filter", "EXPR", &subscription_.filter, "Which events (default: all)"},
             {"--follow", "order", &options.follow,
              "Judge an order once, at its add, and send all its later messages"},
             {"--include", "status", ctl::only_word(&options.include_status, "status"),
              "Also send market-wide status messages, and those of the filter's symbols"},
             {"--on-gap", "skip|continue", parsed(&options.on_gap, plant::parse_on_gap),
              "Whether the stream skips a number when the feed has lost events (default: skip)"},
             {"--framing", "native|moldudp64|iextp", parsed(&framing_, plant::parse_framing),
              "How the stream's packets are framed (default: as the channel's)"},
             {"--via", "PORTNAME", &options.via, "The port to send from (default: the first)"}},
        .examples = {"penctl sub add desk1 --channel nasdaq --to 239.1.1.7:30001 "
                     "--filter 'stock == \"AAPL\"'",
                     "penctl sub add blocks --channel nasdaq --to 239.1.1.8:30001 "
                     "--filter 'shares >= 10000' --follow order --include status"}};
    add_flow_flags(usage.flags, options.flow);
    usage.flags.insert(usage.flags.end(),
                       {from_flag(from_), snapshot_flag(subscription_.has_snapshot), at_.flag()});
    return usage;
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto api, context.api());
    plant::Json body = plant::encode(subscription_);
    body["to"] = to_;
    if (!from_.empty()) body["from"] = from_;
    body.erase("framing");
    if (framing_) body["framing"] = to_string(*framing_);
    return api.post(at_.added_to(kSubscriptions.path()), body).map([&](const Json& reply) {
      print_news(reply, context);
    });
  }

  plant::Subscription subscription_;
  std::string to_;
  std::string from_;
  std::optional<plant::Framing> framing_;
  AtSeq at_;
};

class SetFilter : public Command {
  Usage usage() override {
    return {
        .words = "sub set",
        .summary = "Change a subscription's filter, without a break in its stream",
        .flags =
            {name_argument(name_, "The subscription"),
             {"--filter", "EXPR", &filter_, "The new filter; '' passes all", true},
             {"--snapshot", "", &has_snapshot_,
              "First send the last values, or the open orders, that only the new filter passes"},
             at_.flag()},
        .examples = {R"(penctl sub set desk1 --filter 'stock in ("AAPL", "MSFT")')"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto api, context.api());
    return api
        .patch(at_.added_to(kSubscriptions.path_of(name_)),
               {{"filter", filter_}, {"snapshot", has_snapshot_}})
        .map([&](const Json& reply) { print_news(reply, context); });
  }

  std::string name_;
  std::string filter_;
  bool has_snapshot_ = false;
  AtSeq at_;
};

class RemoveSubscription : public Command {
  Usage usage() override {
    return {.words = "sub rm",
            .summary = "Remove a subscription",
            .flags = {name_argument(name_, "Which one"), at_.flag()},
            .examples = {"penctl sub rm desk1"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto api, context.api());
    return api.remove(at_.added_to(kSubscriptions.path_of(name_)));
  }

  std::string name_;
  AtSeq at_;
};

}  // namespace

void add_subscription_commands(Commands& commands) {
  commands.push_back(std::make_unique<AddSubscription>());
  commands.push_back(std::make_unique<SetFilter>());
  commands.push_back(std::make_unique<RemoveSubscription>());
  commands.push_back(
      make_list(kSubscriptions, "List the subscriptions", {"name", "channel", "to", "filter"}));
  commands.push_back(
      make_show(kSubscriptions, "Show a subscription's filter and options",
                {"name",      "channel",         "to",       "auto",           "owner",
                 "filter",    "filter_in_force", "follow",   "include_status", "snapshot",
                 "on_gap",    "framing",         "via",      "rate",           "priority",
                 "max_queue", "on_full",         "conflate", "recovery",       "matches",
                 "fault"}));
  commands.push_back(
      make_list(kStreams, "List the streams, each with its session and next number",
                {"channel", "to", "session", "next_sequence", "subscriptions", "recovery"}));
}

}  // namespace penstock::penctl
