#include "client/peers/introductions.h"

namespace penstock::client {

Outcome<ChannelInfo> channel_of_schema(const Appliance& appliance, const std::string& channel,
                                       std::string_view schema) {
  Outcome<ChannelInfo> info = appliance.channel(channel);
  if (!info || info->schema == schema) return info;
  return fail("channel '{}' has the schema '{}'; add one with --schema {}", channel, info->schema,
              schema);
}

Outcome<Introductions> Introductions::open(const Appliance& appliance, const std::string& channel,
                                           bool gives) {
  const Outcome<ChannelInfo> info = channel_of_schema(appliance, channel, "array");
  if (!info) return setback_of(info);
  Outcome<Subscriber> subscriber = Subscriber::open(
      appliance,
      {.channel = channel, .filter = fmt::format("gives == {}", !gives), .format = info->format});
  if (!subscriber) return setback_of(subscriber);
  Outcome<Publisher> publisher = Publisher::open(appliance, channel, info->format);
  if (!publisher) return setback_of(publisher);
  return Introductions{std::move(*subscriber), std::move(*publisher)};
}

std::optional<Card> Introductions::poll(const Card& own, Instant now) {
  constexpr Duration kRepeatEvery = std::chrono::seconds{5};
  if (now >= due_ && publisher_.has_room() && publisher_.publish_event(own.bytes()))
    due_ = now + kRepeatEvery;
  while (true) {
    const auto taken = subscriber_.next(Duration::zero());
    has_failed_ = !taken;
    const auto next = taken.value_or(std::nullopt);
    if (!next) return std::nullopt;
    if (next->kind != Delivery::Kind::kEvent) {
      due_ = now;
    } else if (const std::optional<Card> card = Card::read(next->event)) {
      return card;
    }
  }
}

Result<> Introductions::standing() const {
  if (const Outcome<> heard = subscriber_.standing(); !heard && heard.error().is_refusal)
    return Failure{heard.error()};
  return publisher_.standing();
}

}  // namespace penstock::client
