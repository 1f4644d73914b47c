#include <penstock.h>

#include <algorithm>
#include <string>

#include "client/c/calls.h"
#include "client/publisher.h"
#include "client/subscriber.h"

// NOLINTBEGIN(readability-identifier-naming): these are C's names
struct penstock_publisher {
  penstock::client::Publisher core;
};

struct penstock_subscriber {
  penstock::client::Subscriber core;
  penstock_delivery delivery{};
  std::string notice;
  penstock_view view{};
  std::vector<const char*> names;
};
// NOLINTEND(readability-identifier-naming)

namespace penstock::client {
namespace {

constexpr ndr::Converter::Output kStructs = ndr::Converter::Output::kStruct;

/// Both are lists with commas. The last local address serves the rest.
Result<std::vector<Subscriber::Line>> lines_in(std::string_view destinations,
                                               std::string_view local_addresses) {
  const auto take_item = [](std::string_view& list) {
    const std::string_view item = list.substr(0, list.find(','));
    list.remove_prefix(std::min(list.find_first_not_of(' ', item.size() + 1), list.size()));
    return item;
  };
  std::vector<Subscriber::Line> lines;
  Subscriber::Line line;
  do {
    TRY_ASSIGN(line.to, parse_endpoint(take_item(destinations)));
    if (!local_addresses.empty()) {
      TRY_ASSIGN(line.interface, parse_ipv4(take_item(local_addresses)));
    }
    lines.push_back(line);
  } while (!destinations.empty());
  return lines;
}

penstock_delivery_kind to_c(Delivery::Kind kind) {
  switch (kind) {
    case Delivery::Kind::kEvent: return PENSTOCK_EVENT;
    case Delivery::Kind::kGap: return PENSTOCK_GAP;
    case Delivery::Kind::kNewSession: return PENSTOCK_NEW_SESSION;
    case Delivery::Kind::kStale: return PENSTOCK_STALE;
    case Delivery::Kind::kLive: return PENSTOCK_LIVE;
    case Delivery::Kind::kCaughtUp: return PENSTOCK_CAUGHT_UP;
    case Delivery::Kind::kView: return PENSTOCK_VIEW;
    case Delivery::Kind::kStamp:
    case Delivery::Kind::kPlace:
    case Delivery::Kind::kEndOfSession: break;
  }
  return PENSTOCK_END_OF_SESSION;
}

const penstock_view& keep(penstock_subscriber& subscriber, const plant::View& view) {
  std::vector<const char*>& names = subscriber.names;
  const std::array lists{&view.members, &view.joined, &view.left, &view.failed};
  std::array<std::size_t, lists.size()> starts{};
  names.clear();
  for (std::size_t i = 0; i < lists.size(); ++i) {
    starts.at(i) = names.size();
    for (const std::string& name : *lists.at(i)) names.push_back(name.c_str());
    names.push_back(nullptr);
  }
  return subscriber.view = {view.number, &names[starts[0]], &names[starts[1]], &names[starts[2]],
                            &names[starts[3]]};
}

Result<Subscriber::Settings> settings_of(const penstock_subscription* subscription,
                                         const penstock_type* type) {
  TRY_ASSIGN(const auto what, copy_of(subscription, "penstock_subscription"));
  TRY_ASSIGN(ndr::FormatPtr format, format_at(type));
  TRY(check_flags(what.flags, PENSTOCK_INCLUDE_STATUS | PENSTOCK_SNAPSHOT));
  return Subscriber::Settings{.channel = text_or_none(what.channel),
                              .filter = text_or_none(what.filter),
                              .follow = text_or_none(what.follow),
                              .include_status = (what.flags & PENSTOCK_INCLUDE_STATUS) != 0,
                              .format = std::move(format),
                              .output = kStructs,
                              .from = text_or_none(what.from),
                              .has_snapshot = (what.flags & PENSTOCK_SNAPSHOT) != 0,
                              .durable = text_or_none(what.durable),
                              .queue = text_or_none(what.queue),
                              .member = text_or_none(what.member)};
}

penstock_status open_publisher(const penstock_appliance* appliance, const char* channel,
                               const penstock_type* type, bool is_durable,
                               penstock_publisher** publisher) {
  return open_into(publisher, [&]() -> Outcome<Publisher> {
    TRY_ASSIGN(const Appliance where, appliance_of(appliance));
    TRY_ASSIGN(ndr::FormatPtr format, format_at(type));
    return Publisher::open(where, text_or_none(channel), std::move(format), is_durable);
  });
}

const penstock_delivery& keep(penstock_subscriber& subscriber, const Delivery& delivery) {
  const bool is_event = delivery.kind == Delivery::Kind::kEvent;
  if (!is_event) subscriber.notice = delivery.notice;
  subscriber.delivery = {
      .kind = to_c(delivery.kind),
      .number = delivery.number,
      .lost = delivery.count,
      .event = delivery.event.data(),
      .type_name = delivery.sender != nullptr ? delivery.sender->root().name.c_str() : "",
      .message = is_event ? "" : subscriber.notice.c_str(),
      .view = delivery.view != nullptr ? &keep(subscriber, *delivery.view) : nullptr,
      .tries = delivery.tries,
      .source = delivery.source,
      .receipt = delivery.receipt};
  return subscriber.delivery;
}

}  // namespace

// With C linkage, these are the header's functions whatever the namespace.
extern "C" {

const char* penstock_error() { return latest_error.c_str(); }

const char* penstock_version() { return PENSTOCK_VERSION; }

penstock_status penstock_publisher_open(const penstock_appliance* appliance, const char* channel,
                                        const penstock_type* type, penstock_publisher** publisher) {
  return open_publisher(appliance, channel, type, false, publisher);
}

penstock_status penstock_publisher_open_durable(const penstock_appliance* appliance,
                                                const char* channel, const penstock_type* type,
                                                penstock_publisher** publisher) {
  return open_publisher(appliance, channel, type, true, publisher);
}

penstock_status penstock_publish(penstock_publisher* publisher, const void* event) {
  return guarded([&]() -> Outcome<> {
    TRY(require(publisher, "publisher"));
    TRY(require(event, "event"));
    return publisher->core.publish(event);
  });
}

penstock_status penstock_flush(penstock_publisher* publisher) {
  return guarded([&]() -> Outcome<> {
    TRY(require(publisher, "publisher"));
    return publisher->core.flush();
  });
}

void penstock_publisher_close(penstock_publisher* publisher) { delete publisher; }

penstock_status penstock_subscribe(const penstock_appliance* appliance,
                                   const penstock_subscription* subscription,
                                   const penstock_type* type, penstock_subscriber** subscriber) {
  return open_into(subscriber, [&]() -> Outcome<Subscriber> {
    TRY_ASSIGN(const Appliance where, appliance_of(appliance));
    TRY_ASSIGN(const Subscriber::Settings settings, settings_of(subscription, type));
    return Subscriber::open(where, settings);
  });
}

penstock_status penstock_subscribe_causal(const penstock_appliance* appliance, std::size_t count,
                                          const penstock_subscription* const* subscriptions,
                                          const penstock_type* const* types,
                                          penstock_subscriber** subscriber) {
  return open_into(subscriber, [&]() -> Outcome<Subscriber> {
    TRY_ASSIGN(const Appliance where, appliance_of(appliance));
    TRY(require(subscriptions, "list of subscriptions"));
    TRY(require(types, "list of types"));
    std::vector<Subscriber::Settings> all;
    for (std::size_t i = 0; i < count; ++i) {
      TRY_ASSIGN(all.emplace_back(), settings_of(subscriptions[i], types[i]));
    }
    return Subscriber::open_causal(where, std::move(all));
  });
}

penstock_status penstock_join(const char* to, const char* local_address, const penstock_type* type,
                              penstock_subscriber** subscriber) {
  return open_into(subscriber, [&]() -> Outcome<Subscriber> {
    Subscriber::Stream stream{.output = kStructs};
    TRY_ASSIGN(stream.lines, lines_in(text_or_none(to), text_or_none(local_address)));
    TRY_ASSIGN(stream.format, format_at(type));
    return Subscriber::join(std::move(stream));
  });
}

penstock_status penstock_poll(penstock_subscriber* subscriber, std::int64_t wait_ms,
                              const penstock_delivery** delivery) {
  const penstock_status status = guarded([&]() -> Outcome<> {
    TRY(require(delivery, "place for the delivery"));
    *delivery = nullptr;
    TRY(require(subscriber, "subscriber"));
    if (const Delivery* at_hand = subscriber->core.next_at_hand()) {
      *delivery = &keep(*subscriber, *at_hand);
      return {};
    }
    const auto next = subscriber->core.next(to_wait(wait_ms));
    if (!next) return setback_of(next);
    if (*next) *delivery = &keep(*subscriber, **next);
    return {};
  });
  return status == PENSTOCK_OK && *delivery == nullptr ? PENSTOCK_NOTHING : status;
}

penstock_status penstock_ack(penstock_subscriber* subscriber, std::uint64_t receipt) {
  return guarded([&]() -> Outcome<> {
    TRY(require(subscriber, "subscriber"));
    return subscriber->core.acknowledge({&receipt, 1});
  });
}

int penstock_descriptor(const penstock_subscriber* subscriber) {
  return subscriber != nullptr ? subscriber->core.descriptor() : -1;
}

penstock_status penstock_standing(const penstock_subscriber* subscriber) {
  return guarded([&]() -> Outcome<> {
    TRY(require(subscriber, "subscriber"));
    return subscriber->core.standing();
  });
}

void penstock_subscriber_close(penstock_subscriber* subscriber) { delete subscriber; }

}  // extern "C"
}  // namespace penstock::client
