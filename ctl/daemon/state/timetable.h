#pragma once

#include <cstddef>
#include <vector>

#include "ctl/daemon/inventory/inventory.h"

namespace penstock::ctl {

/// The changes that have been booked for places in feeds, in their order.
///
/// The inventory has each as if it were made. A data plane that starts afresh is given the plant as
/// it was before them, and the changes to make again. A twin goes over its session from the start
/// then, so its changes are kept until that session is over.
struct Timetable {
  static constexpr std::size_t kMaxChanges = 1024;
  static constexpr std::size_t kMaxSubscriptions = 10'000;

  /// The change is not in the inventory yet.
  [[nodiscard]] Result<Timetable> with(const plant::Change& change,
                                       const Inventory& inventory) const;

  /// Notes the sessions that have begun, and forgets the changes that no restart needs.
  void follow(const plant::Report& running, const Inventory& inventory);

  [[nodiscard]] Timetable of(std::string_view channel) const;

  /// Takes the changes back out of the plant, and books them in it, for channels that are not
  /// running.
  void rewind(plant::Plant& plant, const plant::Report& running) const;

  friend bool operator==(const Timetable&, const Timetable&) = default;

  std::vector<plant::Booking> bookings;  ///< each change has its place
};

}  // namespace penstock::ctl
