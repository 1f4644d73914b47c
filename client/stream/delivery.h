#pragma once

#include <cstdint>
#include <string_view>

#include "base/bytes.h"
#include "plant/plant.h"
#include "schemas/ndr/format.h"

namespace penstock::client {

/// The next thing that a stream holds. What it points to lasts until the next one is taken.
struct Delivery {
  enum class Kind : std::uint8_t {
    kEvent,
    kGap,
    kNewSession,
    kEndOfSession,
    kStale,
    kLive,
    kCaughtUp,
    kView,
    kStamp,  ///< in `count`, for a causal merge alone
    kPlace,  ///< `Whereabouts` in `event`, for a failover alone
  };

  Kind kind = Kind::kEvent;
  std::uint64_t number = 0;             ///< in the stream, of the event or the first missing one
  std::uint64_t count = 0;              ///< of the missing events; 0 if it is not known
  Bytes event;                          ///< in the subscriber's format
  const ndr::Format* sender = nullptr;  ///< the format that it was published in
  std::string_view notice;              ///< says for people what anything but an event means
  const plant::View* view = nullptr;
  std::uint32_t tries = 1;   ///< in a queue, counting this one
  std::uint32_t source = 0;  ///< which of a causal subscriber's channels it is from
  /// What acknowledges the event of a queue or a durable subscription. Numbers could not, since
  /// each session has them again.
  std::uint64_t receipt = 0;
};

}  // namespace penstock::client
