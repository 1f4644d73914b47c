#include "matcher/memory/open_orders.h"

#include "schemas/order_step.h"

namespace penstock::matcher {

using schemas::Event;
using schemas::Role;

OpenOrders::OpenOrders(const schemas::Schema& schema, std::size_t capacity)
    : schema_{schema},
      cycle_{schema.life_cycle.value_or(schemas::LifeCycle{})},
      table_{capacity},
      orders_{capacity + 1} {}

bool OpenOrders::step(const Event& event, std::span<const Reading> readings, Recollection* into) {
  if (!schemas::concerns_order(event.layout->role)) return true;
  const schemas::OrderStep step{event, cycle_};
  const Digest name{step.id};
  if (step.role == Role::kOpens) {
    table_.remove(name);
    const Slot slot = table_.add(name);
    if (slot == kNoSlot) return false;
    orders_[slot] = {++serials_, step.quantity};
    note(slot, event, readings);
    return true;
  }

  if (step.next != step.id) table_.remove({step.next});
  const Slot slot = table_.find(name);
  if (slot == kNoSlot) return true;
  for (const auto [field, id] : readings) into[id] = recall(slot, name, *field);

  const std::optional<std::uint64_t> left = step.leaves(orders_[slot].quantity);
  orders_[slot].quantity = left.value_or(0);
  if (!left) table_.remove(name);
  if (step.role == Role::kReplaces) {
    table_.rename(name, {step.next});
    note(slot, event, readings);
  }
  return true;
}

Recollection OpenOrders::recall(Slot slot, Digest name, const OrderField& field) const {
  if (field.path.field == cycle_.quantity) return orders_[slot].quantity;
  if (field.path.field == cycle_.id) return name[0];
  const OrderField::Value value = field.values[slot];
  return value.order == orders_[slot].serial ? Recollection{value.key} : std::nullopt;
}

/// A replacement keeps what it does not carry.
void OpenOrders::note(Slot slot, const Event& event, std::span<const Reading> readings) {
  for (const Reading& reading : readings) {
    const schemas::Path& path = reading.field->path;
    if (const std::optional<Key> key = read_key(schema_.fields[path.field], path, event)) {
      reading.field->values[slot] = {orders_[slot].serial, *key};
    }
  }
}

}  // namespace penstock::matcher
