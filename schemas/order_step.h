#pragma once

#include <cstdint>
#include <optional>

#include "schemas/event.h"

namespace penstock::schemas {

/// What an event does to its order. Every table of open orders goes by this, so that they agree.
///
/// A number that comes into use again names a new order, whose namesake's end was lost. So a table
/// first drops what it has under an add's `id`, or under a `next` that differs from its `id`.
struct OrderStep {
  OrderStep(const Event& event, const LifeCycle& cycle)
      : role{event.layout->role},
        id{event.bits(event.layout->id, cycle.id)},
        next{role == Role::kReplaces ? event.bits(event.layout->successor, cycle.successor) : id},
        quantity{event.bits(event.layout->quantity, cycle.quantity)} {}

  /// The quantity of an open order afterwards, or nothing if this is its end.
  [[nodiscard]] std::optional<std::uint64_t> leaves(std::uint64_t before) const {
    if (role == Role::kReplaces) return quantity;
    if (role == Role::kReduces && quantity < before) return before - quantity;
    return std::nullopt;
  }

  Role role;
  std::uint64_t id;
  std::uint64_t next;  ///< the order's id afterwards
  std::uint64_t quantity;
};

}  // namespace penstock::schemas
