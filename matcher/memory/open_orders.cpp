#include "matcher/memory/open_orders.h"

#include <algorithm>

namespace penstock::matcher {

using schemas::Event;
using schemas::Role;

OpenOrders::OpenOrders(const schemas::Schema& schema, std::size_t capacity)
    : schema_{schema},
      cycle_{schema.life_cycle.value_or(schemas::LifeCycle{})},
      table_{capacity},
      orders_{capacity + 1} {}

bool OpenOrders::step(const Event& event, std::span<const Reading> readings, Recollection* into) {
  const Role role = event.layout->role;
  const Digest name = name_in(event);
  if (role == Role::kOpens) {
    // A number that comes into use again names a new order, whose namesake's end was lost.
    table_.remove(name);
    const Slot slot = table_.add(name);
    if (slot == kNoSlot) return false;
    orders_[slot].serial = ++serials_;
    note(slot, event, readings);
    return true;
  }
  if (!schemas::refers_to_order(role)) return true;

  const Digest next{role == Role::kReplaces ? event.bits(event.layout->successor, cycle_.successor)
                                            : name[0]};
  if (next != name) table_.remove(next);
  const Slot slot = table_.find(name);
  if (slot == kNoSlot) return true;
  for (const auto [field, id] : readings) into[id] = recall(slot, name, *field);

  std::uint64_t& left = orders_[slot].quantity;
  if (role == Role::kReplaces) {
    table_.rename(name, next);
    note(slot, event, readings);
  } else {
    left -= std::min(left, event.bits(event.layout->quantity, cycle_.quantity));
    if (role == Role::kCloses || left == 0) table_.remove(name);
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
  orders_[slot].quantity = event.bits(event.layout->quantity, cycle_.quantity);
  for (const Reading& reading : readings) {
    const schemas::Path& path = reading.field->path;
    if (const std::optional<Key> key = read_key(schema_.fields[path.field], path, event)) {
      reading.field->values[slot] = {orders_[slot].serial, *key};
    }
  }
}

}  // namespace penstock::matcher
