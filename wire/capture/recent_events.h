#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "base/endpoint.h"
#include "base/zeroed_array.h"
#include "wire/packet.h"

namespace penstock::wire::capture {

/// Digests of the latest events by their numbers, so that two lines can be compared wherever each
/// breaks its packets.
class RecentEvents {
 public:
  /// How far one line may lag behind the other and still be compared with it.
  static constexpr std::size_t kEvents = std::size_t{1} << 18;

  struct Sighting {
    Sequence number;
    std::uint64_t numbering;  ///< differs wherever a number may stand for another event
    std::size_t digest;
    Endpoint destination;
  };

  static std::size_t digest_of(std::string_view bytes) {
    return std::hash<std::string_view>{}(bytes);
  }

  void remember(const Sighting& sighting) { (*sightings_)[slot_of(sighting)] = sighting; }

  /// The earlier sighting under the same number, or null.
  [[nodiscard]] const Sighting* namesake_of(const Sighting& sighting) const {
    const Sighting& held = (*sightings_)[slot_of(sighting)];
    return held.number == sighting.number && held.numbering == sighting.numbering ? &held : nullptr;
  }

 private:
  static std::size_t slot_of(const Sighting& sighting) {
    return number_of(sighting.number) % kEvents;
  }

  using Table = ZeroedArray<Sighting>;
  std::unique_ptr<Table> sightings_ = std::make_unique<Table>(kEvents);
};

}  // namespace penstock::wire::capture
