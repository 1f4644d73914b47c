#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "dataplane/channel/feed_state.h"
#include "dataplane/plan.h"
#include "dataplane/stream/stream.h"

/// The ordered list that the sequencing worker makes of a channel. Every shard takes the same list,
/// and its streams are a function of that alone.
namespace penstock::dataplane {

namespace step {

struct Events {
  matcher::Burst burst;
  rte_mbuf* const* buffers = nullptr;  ///< for each event, where it lies, or null
  /// Set if the one event was put together in this shard's own history.
  const Parcel* large = nullptr;
};

struct Gap {
  std::uint64_t count = 0;
  bool goes_on = false;  ///< from the last, so it is only for the streams that have opened since
};

/// A hash of what begins some streams' sessions.
struct Origin {
  std::uint64_t hash = 0;
  bool is_alike = false;  ///< a twin has it too, so a stream's own past has no part in the name
};

struct BeginSession {
  Origin origin;
  bool is_feeds_own = true;  ///< or else just the streams begin anew, and orders stay followed
};

struct EndSession {
  bool is_last = false;  ///< the channel is about to go
};

struct Mute {
  bool is_muted = false;
};

struct TakeUp {
  const ChannelPlan* plan = nullptr;
  Origin origin;  ///< for the streams that it opens
  bool is_in_session = false;
};

/// Time to send the heartbeats that are due.
struct Pulse {};

}  // namespace step

using Step = std::variant<step::Pulse, step::Events, step::Gap, step::BeginSession,
                          step::EndSession, step::Mute, step::TakeUp>;

}  // namespace penstock::dataplane
