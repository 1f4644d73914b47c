#pragma once

#include <optional>
#include <span>

#include "schemas/event.h"
#include "wire/native/event_log.h"

struct rte_mbuf;

namespace penstock::dataplane {

/// One event on its way to the streams that it matched.
struct Parcel {
  Bytes event;
  const ndr::Format* format = nullptr;
  const schemas::Event* described = nullptr;  ///< for a stream that must read its key
  std::uint64_t position = 0;                 ///< in the journal; of no use without one
  /// The received packet that it lies in, framed as its channel is; or else null.
  rte_mbuf* buffer = nullptr;
  /// Views of the packets that a large event came in, from its start. They may end early.
  const rte_mbuf* fragments = nullptr;
  /// Its place in the history. The first stream to need one makes it, and the rest share it.
  std::optional<wire::native::EventLog::Entry> logged;
};

/// Events of one format that lay side by side in a received packet.
struct Convoy {
  std::span<Parcel> parcels;
  /// The place of each, if there is a history.
  const wire::native::EventLog::Place* places = nullptr;
};

}  // namespace penstock::dataplane
