#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/result.h"
#include "client/appliance.h"
#include "schemas/ndr/converter.h"

namespace penstock::client {

/// The next thing that a stream holds. What it points to lasts until the next one is taken.
struct Delivery {
  enum class Kind : std::uint8_t { kEvent, kGap, kNewSession, kEndOfSession };

  Kind kind = Kind::kEvent;
  std::uint64_t number = 0;             ///< in the stream, of the event or the first missing one
  std::uint64_t count = 0;              ///< of the missing events; 0 if it is not known
  Bytes event;                          ///< in the subscriber's format
  const ndr::Format* sender = nullptr;  ///< the format that it was published in
  std::string_view notice;              ///< says for people what anything but an event means
};

/// A subscription that lasts as long as this object, and is taken again after a restart.
class Subscriber {
 public:
  struct Settings {
    std::string channel;
    std::string filter;
    std::string follow;
    bool include_status = false;
    /// The layout to deliver in, or null for each sender's own. With a type that derives from the
    /// channel's, events of other types are passed over.
    ndr::FormatPtr format;
    ndr::Converter::Output output = ndr::Converter::Output::kEvent;
  };

  /// Returns once the subscription is in force. Refuses a bad filter, and a format that the
  /// channel's schema does not fit.
  static Result<Subscriber> open(const Appliance& appliance, Settings settings);
  Subscriber(Subscriber&&) noexcept;
  Subscriber& operator=(Subscriber&&) noexcept;
  ~Subscriber();

  /// Nothing if none came in `wait`, or a signal did. An error if the subscription has ended for
  /// good, as when its channel is removed.
  Result<std::optional<Delivery>> next(Duration wait);

  /// Readable when `next` has work to do. Call that until it gives nothing.
  [[nodiscard]] int descriptor() const;

 private:
  class State;
  explicit Subscriber(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace penstock::client
