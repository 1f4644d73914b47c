#include <poll.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "client/lease.h"
#include "ctl/penctl/commands.h"
#include "ctl/penctl/feed/local_channel.h"
#include "ctl/penctl/feed/notice.h"
#include "ctl/penctl/feed/query.h"
#include "ctl/penctl/feed/stop.h"
#include "ctl/penctl/feed/udp.h"
#include "schemas/catalog.h"

namespace penstock::penctl {
namespace {

// The longest that a signal, a gap's timeout or a failed renewal goes unnoticed.
constexpr int kWakeEveryMs = 50;
constexpr int kMaxBurst = 256;

/// Waits for a datagram. Returns false if whoever read standard output has gone.
bool wait_for_input(const UdpReceiver& receiver) {
  std::array<pollfd, 2> watched{
      {{.fd = receiver.descriptor(), .events = POLLIN}, {.fd = STDOUT_FILENO}}};
  poll(watched.data(), watched.size(), kWakeEveryMs);
  return watched[1].revents == 0;
}

/// Tells when renewals begin to fail, and when they succeed again. Returns whether they do.
bool watch_lease(const client::Lease& lease, bool was_held) {
  const client::Outcome<> standing = lease.standing();
  if (was_held && !standing) {
    notify(fmt::format("warning: the subscription may lapse: {}", standing.error().message));
  }
  if (!was_held && standing) notify("the subscription is in force again");
  return standing.has_value();
}

Result<> listen(const UdpReceiver& receiver, const client::Lease& lease, LocalChannel& channel) {
  std::vector<std::byte> room(wire::moldudp64::kMaxDatagram);
  bool lease_held = true;
  while (!stop_requested() && !channel.is_done() && wait_for_input(receiver)) {
    const Instant now = Clock::now();
    for (int i = 0; i < kMaxBurst; ++i) {
      const std::optional<Bytes> datagram = receiver.receive(room);
      if (!datagram) break;
      channel.accept(*datagram, 0, now);
    }
    channel.poll(now);
    // A closed pipe is how `head` says that it has had enough.
    if (Result<> flushed = channel.flush(); !flushed && wait_for_input(receiver)) return flushed;
    lease_held = watch_lease(lease, lease_held);
  }
  return {};
}

class Tail : public Command {
  Usage usage() override {
    std::vector<Flag> flags{{"CHANNEL", "", &channel_, "The channel to watch", true}};
    query_.add_flags(flags);
    flags.insert(
        flags.end(),
        {{"--address", "ADDR", parsed(&address_, parse_ipv4),
          "An address of this host that the appliance can reach (default: 127.0.0.1)"},
         {"--via", "PORT", &via_, "The appliance's port to send by (default: its first)"}});
    return {.words = "tail",
            .summary = "Print a channel's events as they pass",
            .flags = std::move(flags),
            .examples = {"penctl tail nasdaq --filter 'stock == \"AAPL\"' --follow order",
                         "penctl tail nasdaq --limit 10 --json"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const UdpReceiver receiver, open_receiver());
    TRY_ASSIGN(const auto api, context.api());
    TRY_ASSIGN(const schemas::Schema* schema, schema_of_channel(api));

    // The appliance filters. Here every event passes, for its lookups and its place in the stream.
    TRY_ASSIGN(matcher::Rule everything, matcher::compile(*schema, ""));
    const auto output = output_as_lines(*schema, context.json || query_.json);
    LocalChannel channel{*schema,
                         {},
                         {.rule = std::move(everything),
                          .max_events = query_.limit.value_or(kUnlimited),
                          .output = output.get()}};

    const plant::Subscription subscription{
        .channel = channel_,
        .filter = query_.filter,
        .to = receiver.endpoint(),
        .options = {.via = via_, .follow = query_.follow, .include_status = query_.include_status}};
    stop_on_signals();
    TRY_ASSIGN(const auto lease, client::Lease::take(api, subscription));
    notify(fmt::format("listening to {} at {}", channel_, to_string(receiver.endpoint())));
    return listen(receiver, *lease, channel);
  }

  [[nodiscard]] Result<UdpReceiver> open_receiver() const {
    if (address_.is_any() || address_.is_multicast()) {
      return fail("--address takes one address of this host, not {}", to_string(address_));
    }
    return UdpReceiver::open(address_);
  }

  [[nodiscard]] Result<const schemas::Schema*> schema_of_channel(
      const client::ApiClient& api) const {
    TRY_ASSIGN(const client::Json shown, api.get(client::item_path("/v1/channels", channel_)));
    TRY_ASSIGN(const auto* built_in, schemas::find_built_in(shown.at("schema").get<std::string>()));
    return &built_in->schema;
  }

  std::string channel_;
  Query query_;
  Ipv4 address_ = kLoopback;
  std::string via_;
};

}  // namespace

void add_tail(Commands& commands) { commands.push_back(std::make_unique<Tail>()); }

}  // namespace penstock::penctl
