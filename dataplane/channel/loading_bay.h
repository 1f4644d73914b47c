#pragma once

#include <array>

#include "dataplane/stream/outbox.h"
#include "matcher/slices.h"

namespace penstock::dataplane {

/// Gives a burst to many streams, one stream at a time. Each event is made ready once, and each
/// stream then takes whole convoys of them while its packet is in the cache.
class LoadingBay {
 public:
  /// `log` is null if no history is kept.
  LoadingBay(Outbox& outbox, wire::native::EventLog* log) : outbox_{outbox}, log_{log} {}

  /// False if the events are so large that the log might lose the first before all were taken.
  [[nodiscard]] bool prepare(std::span<const schemas::Event> burst, rte_mbuf* const* buffers,
                             const matcher::EventSet& wanted, std::uint64_t position);
  /// Takes some of those that were wanted, and returns how many.
  std::size_t load(Stream& stream, const matcher::EventSet& events);

 private:
  Outbox& outbox_;
  wire::native::EventLog* log_;
  matcher::EventSet followers_;  ///< each lay just after the one before it
  std::array<Parcel, matcher::kBurst> parcels_;
  std::array<wire::native::EventLog::Place, matcher::kBurst> places_{};
};

}  // namespace penstock::dataplane
