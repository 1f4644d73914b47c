#include <poll.h>
#include <unistd.h>

#include <array>

#include "client/subscriber.h"
#include "ctl/penctl/commands.h"
#include "ctl/penctl/feed/event_output.h"
#include "ctl/penctl/feed/notice.h"
#include "ctl/penctl/feed/query.h"
#include "ctl/penctl/feed/schema_source.h"
#include "ctl/penctl/feed/stop.h"
#include "ctl/penctl/flow_flags.h"
#include "matcher/event_reader.h"

namespace penstock::penctl {
namespace {

using client::Delivery;

// The longest that a signal or a failed renewal goes unnoticed.
constexpr int kWakeEveryMs = 50;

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
  Listener(client::Subscriber subscriber, const schemas::Schema& schema, EventOutput output,
           bool as_sent)
      : subscriber_{std::move(subscriber)},
        schema_{schema},
        reader_{schema},
        output_{std::move(output)},
        as_sent_{as_sent} {}

  Result<> run(std::uint64_t max_events) {
    const Result<> heard = listen(max_events);
    const Result<> flushed = output_.flush();
    if (reader_has_gone()) return {};
    return heard ? flushed : heard;
  }

 private:
  Result<> listen(std::uint64_t max_events) {
    while (printed_ < max_events && !stop_requested()) {
      TRY_ASSIGN(const std::optional<Delivery> delivery, subscriber_.next(Duration::zero()));
      if (delivery) {
        TRY(delivery->kind == Delivery::Kind::kEvent ? print(*delivery) : tell(*delivery));
        continue;
      }
      TRY(output_.flush());
      watch_lease();
      if (reader_has_gone(subscriber_.descriptor(), kWakeEveryMs)) break;
    }
    return {};
  }

  Result<> print(const Delivery& delivery) {
    ++printed_;
    if (as_sent_) return output_.write(*delivery.sender, delivery.event);
    schemas::Event event;
    if (reader_.read({&delivery.event, 1}, *schema_.declared, &event).read == 0) {
      return fail("event {} does not match schema {}", delivery.number, schema_.name);
    }
    return output_.write(event);
  }

  Result<> tell(const Delivery& delivery) {
    if (delivery.kind == Delivery::Kind::kNewSession) reader_.forget();
    TRY(output_.flush());  // so that a terminal shows the notice where it belongs
    if (delivery.kind == Delivery::Kind::kGap) {
      notify(fmt::format("warning: gap at number {}: {}", delivery.number, delivery.notice));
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
  bool as_sent_;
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
         {"--address", "ADDR", parsed(&address_, parse_ipv4),
          "Where to receive (default: this host's address on the route to the appliance)"},
         {"--via", "PORT", &via_, "The appliance's port to send by (default: the channel's)"}});
    return {.words = "tail",
            .summary = "Print a channel's events as they pass",
            .flags = std::move(flags),
            .examples = {"penctl tail nasdaq --filter 'stock == \"AAPL\"' --follow order",
                         "penctl tail nasdaq --limit 10 --json"}};
  }

  Result<> run(const Context& context) override {
    if (address_ && (address_->is_any() || address_->is_multicast())) {
      return fail("--address takes one address of this host, not {}", to_string(*address_));
    }
    TRY_ASSIGN(const client::ApiClient api, context.api());
    TRY_ASSIGN(const schemas::SchemaPtr schema, fetch_channel_schema(api, channel_));
    TRY_ASSIGN(EventOutput output, EventOutput::open("-", query_.form(context.json), *schema));

    stop_on_signals();
    TRY_ASSIGN(auto subscriber,
               client::Subscriber::open(client::Appliance{api},
                                        {.channel = channel_,
                                         .filter = query_.filter,
                                         .follow = query_.follow,
                                         .include_status = query_.include_status,
                                         .conflate = flow_.conflate,
                                         .format = as_sent_ ? nullptr : schema->format,
                                         .address = address_.value_or(Ipv4{}),
                                         .via = via_}));
    notify(fmt::format("listening to {} at {}", channel_, to_string(subscriber.endpoint())));
    Listener listener{std::move(subscriber), *schema, std::move(output), as_sent_};
    return listener.run(query_.max_events());
  }

  std::string channel_;
  Query query_;
  plant::Flow flow_;
  bool as_sent_ = false;
  std::optional<Ipv4> address_;
  std::string via_;
};

}  // namespace

void add_tail(Commands& commands) { commands.push_back(std::make_unique<Tail>()); }

}  // namespace penstock::penctl
