#pragma once

#include <optional>
#include <string>

#include "client/peers/card.h"
#include "client/publisher.h"
#include "client/subscriber.h"

namespace penstock::client {

/// Refuses a channel that has another.
Outcome<ChannelInfo> channel_of_schema(const Appliance& appliance, const std::string& channel,
                                       std::string_view schema);

/// Publishes a process's card on a channel, and takes those of the other side. Of any two, the one
/// that was there first hears of the other. Used by one thread at a time.
class Introductions {
 public:
  static Outcome<Introductions> open(const Appliance& appliance, const std::string& channel,
                                     bool gives);

  /// Of this host, on the way to the appliance.
  [[nodiscard]] Ipv4 address() const { return subscriber_.endpoint().address; }

  /// The next card that has come. Publishes `own` at first, now and then, and after any lapse.
  std::optional<Card> poll(const Card& own, Instant now);
  /// A card that is still on its way is of no use to anyone.
  void withdraw() { publisher_.abandon(); }
  [[nodiscard]] int descriptor() const { return subscriber_.descriptor(); }
  /// At the latest poll. The descriptor then stays readable.
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  /// Fails once the appliance has refused it for good.
  [[nodiscard]] Result<> standing() const;

 private:
  Introductions(Subscriber subscriber, Publisher publisher)
      : subscriber_{std::move(subscriber)}, publisher_{std::move(publisher)} {}

  Subscriber subscriber_;
  Publisher publisher_;
  Instant due_;
  bool has_failed_ = false;
};

}  // namespace penstock::client
