#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "client/appliance.h"
#include "client/stream/delivery.h"
#include "schemas/ndr/converter.h"

namespace penstock::client {

class Source;

/// A subscription that lasts as long as this object, and is taken again after a restart.
/// Packets are read, and repairs asked for, inside `next`. Used by one thread at a time, and not
/// by a forked child.
class Subscriber {
 public:
  struct Settings {
    std::string channel;
    std::string filter;
    std::string follow;
    bool include_status = false;
    Duration conflate{0};
    /// The layout to deliver in, or null for each sender's own. With a type that derives from the
    /// channel's, events of other types are passed over.
    ndr::FormatPtr format;
    ndr::Converter::Output output = ndr::Converter::Output::kEvent;
    Ipv4 address;     ///< where to receive; by default, the address that routes to the appliance
    std::string via;  ///< the appliance's port to send by; by default, the channel's

    // These four need a journal.
    std::string from;  ///< as `--from` takes it
    bool has_snapshot = false;
    /// The name of one. `from` counts only when this makes it.
    std::string durable;
    std::string queue;

    std::string member;  ///< its name in the channel's views
  };

  struct Line {
    Endpoint to;                 ///< a multicast group, or an address of this host
    Ipv4 interface = kLoopback;  ///< where to join a group
  };

  /// A native stream that an operator's subscription sends.
  struct Stream {
    std::vector<Line> lines;  ///< one, or one for each of two twins
    /// As above, where any type that has a base counts as derived.
    ndr::FormatPtr format;
    ndr::Converter::Output output = ndr::Converter::Output::kEvent;
  };

  /// Returns once the subscription is in force. Refuses a bad filter, and a format that the
  /// channel's schema does not fit.
  static Outcome<Subscriber> open(const Appliance& appliance, const Settings& settings);
  /// Delivers several channels' events in the order in which the appliance took them, so none comes
  /// before one that caused it.
  static Outcome<Subscriber> open_causal(const Appliance& appliance, std::vector<Settings> all);
  /// Takes no lease, and starts at the first event that it sees.
  static Outcome<Subscriber> join(Stream stream);
  Subscriber(Subscriber&&) noexcept;
  Subscriber& operator=(Subscriber&&) noexcept;
  ~Subscriber();

  /// Nothing if none came in `wait`, or a signal did. An error if the subscription has ended for
  /// good, as when its channel is removed.
  Outcome<std::optional<Delivery>> next(Duration wait);
  /// The same for what has been received already, at less cost. If it gives null, call `next`.
  const Delivery* next_at_hand();

  /// Of a queue's events; or of a durable subscription's, up to the last of them. Returns once the
  /// appliance has stored that.
  Outcome<> acknowledge(std::span<const std::uint64_t> receipts);

  /// Readable when `next` has work to do. That may yield nothing.
  [[nodiscard]] int descriptor() const;

  [[nodiscard]] Endpoint endpoint() const;
  /// How the latest renewal of the lease went.
  [[nodiscard]] Outcome<> standing() const;

 private:
  explicit Subscriber(std::unique_ptr<Source> source);

  std::unique_ptr<Source> source_;
};

}  // namespace penstock::client
