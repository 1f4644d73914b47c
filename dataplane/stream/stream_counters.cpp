#include "dataplane/stream/stream_counters.h"

namespace penstock::dataplane {

std::string StreamCounters::slowness() const {
  const std::uint64_t latest = latest_lapse.value();
  const Endpoint subscriber{{static_cast<std::uint32_t>(latest >> 16)},
                            static_cast<std::uint16_t>(latest)};
  switch (static_cast<Lapse>(latest >> 48)) {
    case Lapse::kNone: break;
    case Lapse::kDropped: return "events waited too long, and were dropped";
    case Lapse::kConflated: return "its queue was full, and events were conflated";
    case Lapse::kShut: return "its queue was full, and it was closed";
    case Lapse::kFarBehind: return to_string(subscriber) + " fell far behind, and asked again";
    case Lapse::kTooLate:
      return to_string(subscriber) + " asked for events that are no longer held";
  }
  return {};
}

Readings StreamCounters::readings() const {
  return {{"events", events.value()},
          {"packets", packets.value()},
          {"chained_runs", chained_runs.value()},
          {"heartbeats", heartbeats.value()},
          {"gaps", gaps.value()},
          {"no_buffer", no_buffer.value()},
          {"oversize", oversize.value()},
          {"unfollowed", unfollowed.value()},
          {"queued", queued.value()},
          {"dropped", dropped.value()},
          {"conflated", conflated.value()},
          {"requests", requests.value()},
          {"repairs", repairs.value()},
          {"group_repairs", group_repairs.value()},
          {"suppressed", suppressed.value()},
          {"lapses", lapses.value()}};
}

}  // namespace penstock::dataplane
