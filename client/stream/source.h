#pragma once

#include <optional>

#include "base/clock.h"
#include "base/endpoint.h"
#include "client/os/process.h"
#include "client/setback.h"
#include "client/stream/delivery.h"

namespace penstock::client {

/// Where a subscriber's deliveries come from. `Subscriber` has the contracts.
class Source {
 public:
  virtual ~Source() = default;

  virtual Outcome<std::optional<Delivery>> next(Duration wait) = 0;
  virtual const Delivery* next_at_hand() { return nullptr; }
  virtual Outcome<> acknowledge(std::span<const std::uint64_t> /*receipts*/) {
    return fail("only a durable subscription or a queue takes acknowledgements");
  }
  /// Of a causal or a tracked stream: has the appliance say how far it has got.
  virtual void ask_for_stamp() {}

  [[nodiscard]] virtual int descriptor() const = 0;
  [[nodiscard]] virtual Endpoint endpoint() const { return {}; }
  [[nodiscard]] virtual Outcome<> standing() const = 0;

  [[nodiscard]] bool is_inherited() const { return !birthplace_.is_here(); }

 private:
  const Birthplace birthplace_;
};

}  // namespace penstock::client
