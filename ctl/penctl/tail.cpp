#include <poll.h>
#include <unistd.h>

#include <array>

#include "client/subscriber.h"
#include "ctl/penctl/commands.h"
#include "ctl/penctl/feed/event_output.h"
#include "ctl/penctl/feed/query.h"
#include "ctl/penctl/feed/schema_source.h"
#include "ctl/penctl/flags/flow_flags.h"
#include "ctl/penctl/flags/journal_flags.h"
#include "ctl/penctl/notice.h"
#include "ctl/penctl/stop.h"
#include "matcher/event_reader.h"

namespace penstock::penctl {
namespace {

using client::Delivery;

// The longest that a signal or a failed renewal goes unnoticed.
constexpr int kWakeEveryMs = 50;
constexpr std::uint64_t kAcknowledgeEvery = 512;

/// Whether whoever read standard output has gone, which is how `head` says that it has had enough.
/// Waits for that, or for the descriptor.
bool reader_has_gone(int descriptor = -1, int wait_ms = 0) {
  std::array<pollfd, 2> watched{{{.fd = descriptor, .events = POLLIN}, {.fd = STDOUT_FILENO}}};
  poll(watched.data(), watched.size(), wait_ms);
  return watched[1].revents != 0;
}

/// Prints a stream: its events on standard output, and all else on standard error.
class Listener {
 public:
  struct Manner {
    bool as_sent = false;
    bool acknowledges = false;
    /// Those of a causal tail, whose events are printed with their channel's name.
    std::vector<std::string> channels;
  };

  Listener(client::Subscriber subscriber, const schemas::Schema& schema, EventOutput output,
           Manner manner)
      : subscriber_{std::move(subscriber)},
        schema_{schema},
        reader_{schema},
        output_{std::move(output)},
        manner_{std::move(manner)} {}

  Result<> run(std::uint64_t max_events) {
    const Result<> heard = listen(max_events);
    const Result<> flushed = flush(true);
    if (reader_has_gone()) return {};
    return heard ? flushed : heard;
  }

 private:
  Result<> listen(std::uint64_t max_events) {
    while (printed_ < max_events && !stop_requested()) {
      TRY_ASSIGN(const std::optional<Delivery> delivery, subscriber_.next(Duration::zero()));
      if (delivery) {
        TRY(delivery->kind == Delivery::Kind::kEvent ? print(*delivery) : tell(*delivery));
        // The write may have waited so long that a queue has dealt the same events again.
        if (output_.is_flushed()) TRY(flush(false));
        continue;
      }
      TRY(flush(false));
      watch_lease();
      if (reader_has_gone(subscriber_.descriptor(), kWakeEveryMs)) break;
    }
    return {};
  }

  Result<> print(const Delivery& delivery) {
    ++printed_;
    if (!manner_.channels.empty()) output_.label_next(manner_.channels[delivery.source]);
    if (manner_.acknowledges && printed_ % kAcknowledgeEvery == 0) TRY(flush(false));
    if (manner_.acknowledges) unacknowledged_.push_back(delivery.receipt);
    if (manner_.as_sent || delivery.source != 0)
      return output_.write(*delivery.sender, delivery.event);
    schemas::Event event;
    if (reader_.read({&delivery.event, 1}, *schema_.declared, &event).read == 0) {
      return fail("event {} does not match schema {}", delivery.number, schema_.name);
    }
    return output_.write(event);
  }

  /// An event is acknowledged once it has been written out. While the appliance is away that waits,
  /// unless this `is_last`.
  Result<> flush(bool is_last) {
    TRY(output_.flush());
    if (unacknowledged_.empty()) return {};
    const client::Outcome<> stored = subscriber_.acknowledge(unacknowledged_);
    if (stored) unacknowledged_.clear();
    if (stored || !(is_last || stored.error().is_refusal)) return {};
    return fail("cannot acknowledge: {}", stored.error().message);
  }

  Result<> tell(const Delivery& delivery) {
    if (delivery.kind == Delivery::Kind::kNewSession && delivery.source == 0) reader_.forget();
    TRY(output_.flush());  // so that a terminal shows the notice where it belongs
    if (delivery.kind == Delivery::Kind::kGap && delivery.number != 0) {
      notify(fmt::format("warning: gap at number {}: {}", delivery.number, delivery.notice));
    } else if (delivery.kind == Delivery::Kind::kGap) {
      notify(fmt::format("warning: gap: {}", delivery.notice));
    } else if (delivery.kind == Delivery::Kind::kStale) {
      notify(fmt::format("warning: {}", delivery.notice));
    } else {
      notify(delivery.notice);
    }
    return {};
  }

  /// Tells when renewals begin to fail, and when they succeed again.
  void watch_lease() {
    const client::Outcome<> standing = subscriber_.standing();
    if (std::exchange(holds_lease_, standing.has_value()) == standing.has_value()) return;
    notify(standing ? "the subscription is in force again"
                    : "warning: the subscription may lapse: " + standing.error().message);
  }

  client::Subscriber subscriber_;
  const schemas::Schema& schema_;
  matcher::EventReader reader_;  ///< for the schema's lookup; it is the appliance that filters
  EventOutput output_;
  Manner manner_;
  std::vector<std::uint64_t> unacknowledged_;
  bool holds_lease_ = true;
  std::uint64_t printed_ = 0;
};

class Tail : public Command {
  Usage usage() override {
    std::vector<Flag> flags{{"CHANNEL", "", &channel_, "The channel to watch", true}};
    query_.add_flags(flags);
    flags.insert(
        flags.end(),
        {{"--as-sent", "", &as_sent_, "Print all the fields that each event's publisher gave it"},
         conflate_flag(flow_),
         from_flag(wanted_.from),
         snapshot_flag(wanted_.has_snapshot),
         {"--durable",
          "NAME",
          &wanted_.durable,
          "Go on where the last tail of this name stopped",
          false,
          {"--snapshot", "--conflate"}},
         {"--queue",
          "NAME",
          &wanted_.queue,
          "Share the events with the other members of this queue",
          false,
          {"--snapshot", "--conflate", "--durable"}},
         {"--member",
          "NAME",
          &wanted_.member,
          "Be in the channel's views, and print each on standard error",
          false,
          {"--from", "--snapshot", "--conflate", "--durable", "--queue"}},
         {"--causal",
          "CHANNEL",
          ctl::each_parsed(
              &others_,
              [](std::string_view name) { return Result<std::string>{std::string{name}}; }),
          "Also all of this channel, with no event before one that caused it",
          false,
          {"--from", "--snapshot", "--conflate", "--durable", "--queue"}},
         {"--address", "ADDR", parsed(&address_, parse_ipv4),
          "Where to receive (default: this host's address on the route to the appliance)"},
         {"--via", "PORT", &wanted_.via,
          "The appliance's port to send by (default: the channel's)"}});
    return {.words = "tail",
            .summary = "Print a channel's events as they pass",
            .flags = std::move(flags),
            .examples = {"penctl tail nasdaq --filter 'stock == \"AAPL\"' --follow order",
                         "penctl tail nasdaq --from 09:30 --limit 10 --json"}};
  }

  Result<> run(const Context& context) override {
    if (address_ && (address_->is_any() || address_->is_multicast())) {
      return fail("--address takes one address of this host, not {}", to_string(*address_));
    }
    TRY_ASSIGN(const client::ApiClient api, context.api());
    TRY_ASSIGN(const schemas::SchemaPtr schema, fetch_channel_schema(api, channel_));
    TRY_ASSIGN(EventOutput output, EventOutput::open("-", query_.form(context.json), *schema));

    stop_on_signals();
    TRY_ASSIGN(auto subscriber, subscribe(client::Appliance{api}, *schema));
    const bool acknowledges = !wanted_.durable.empty() || !wanted_.queue.empty();
    notify(acknowledges
               ? fmt::format("listening to {} as {}{}", channel_, wanted_.durable, wanted_.queue)
               : fmt::format("listening to {} at {}", channel_, to_string(subscriber.endpoint())));
    Listener::Manner manner{as_sent_, acknowledges, others_};
    if (!others_.empty()) manner.channels.insert(manner.channels.begin(), channel_);
    Listener listener{std::move(subscriber), *schema, std::move(output), std::move(manner)};
    return listener.run(query_.max_events());
  }

  client::Outcome<client::Subscriber> subscribe(const client::Appliance& appliance,
                                                const schemas::Schema& schema) {
    wanted_.channel = channel_;
    wanted_.filter = query_.filter;
    wanted_.follow = query_.follow;
    wanted_.include_status = query_.include_status;
    wanted_.conflate = flow_.conflate;
    wanted_.format = as_sent_ ? nullptr : schema.format;
    wanted_.address = address_.value_or(Ipv4{});
    if (others_.empty()) return client::Subscriber::open(appliance, wanted_);
    std::vector<client::Subscriber::Settings> all{wanted_};
    for (const std::string& other : others_) {
      if (std::ranges::count(all, other, &client::Subscriber::Settings::channel) != 0)
        return fail("--causal names the channel '{}' a second time", other);
      all.push_back({.channel = other, .address = wanted_.address, .via = wanted_.via});
    }
    return client::Subscriber::open_causal(appliance, std::move(all));
  }

  std::string channel_;
  client::Subscriber::Settings wanted_;
  std::vector<std::string> others_;
  Query query_;
  plant::Flow flow_;
  bool as_sent_ = false;
  std::optional<Ipv4> address_;
};

}  // namespace

void add_tail(Commands& commands) { commands.push_back(std::make_unique<Tail>()); }

}  // namespace penstock::penctl
