#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "matcher/burst.h"
#include "matcher/memory/slot_table.h"

namespace penstock::matcher {

/// One field of every open order.
struct OrderField {
  struct Value {
    std::uint64_t order = 0;  ///< the serial number of the order that it is of
    Key key = 0;
  };

  OrderField(const schemas::Path& its_path, std::size_t slots) : path{its_path}, values{slots} {}

  schemas::Path path;
  ZeroedArray<Value> values;
};

/// A channel's open orders, with the fields that filters ask of them. Used by one thread.
/// Never allocates.
class OpenOrders {
 public:
  struct Reading {
    OrderField* field = nullptr;
    RecallId recall = 0;
  };

  OpenOrders(const schemas::Schema& schema, std::size_t capacity);

  [[nodiscard]] const SlotTable& table() const { return table_; }

  void prefetch(const schemas::Event& event) const {
    table_.prefetch({event.bits(event.layout->id, cycle_.id)});
  }
  /// Recalls the event's order as it stands, and then lets the event act on it. Returns false if
  /// it opens an order that there is no room for.
  bool step(const schemas::Event& event, std::span<const Reading> readings, Recollection* into);
  void forget() { table_.clear(); }

 private:
  struct Order {
    std::uint64_t serial = 0;
    std::uint64_t quantity = 0;
  };

  [[nodiscard]] Recollection recall(Slot slot, Digest name, const OrderField& field) const;
  void note(Slot slot, const schemas::Event& event, std::span<const Reading> readings);

  const schemas::Schema& schema_;
  const schemas::LifeCycle cycle_;
  SlotTable table_;
  ZeroedArray<Order> orders_;
  std::uint64_t serials_ = 0;
};

}  // namespace penstock::matcher
