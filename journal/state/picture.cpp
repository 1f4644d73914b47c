#include "journal/state/picture.h"

#include <algorithm>

#include "matcher/language/key.h"
#include "schemas/order_step.h"

namespace penstock::journal {
namespace {

using schemas::Event;
using schemas::Presence;
using schemas::Role;
using schemas::Slot;

/// Several message types to a key are usual.
constexpr std::size_t kValuesOfKey = 4;

bool can_copy(const Slot& from, const Slot& to) {
  return from.presence == Presence::kPresent && to.presence == Presence::kPresent &&
         from.type->kind == to.type->kind &&
         (from.mask == to.mask || from.type->kind == ndr::Kind::kUnsigned);
}

void save_event(Sealer& file, Position position, const Event& event) {
  file.put(position, event.format().id(), event.resolved != schemas::kNoField, event.resolved_text,
           event.bytes);
}

}  // namespace

Event Picture::Kept::whole() const {
  return {bytes, event.layout, event.resolved, event.resolved_text};
}

void Picture::take(const Entry& entry) {
  if (entry.kind == Entry::Kind::kBeginSession) {
    values_.clear();
    orders_.clear();
    bytes_ = missing_ = 0;
  }
  // A publisher is told of a malformed event, and no subscriber ever had it.
  if (entry.kind == Entry::Kind::kGap && entry.loss != Loss::kMalformed) missing_ += entry.missing;
  for (const Event& event : entry.events) {
    if (schemas::concerns_order(event.layout->role))
      orders_.prefetch(event.bits(event.layout->id, cycle_.id));
  }
  for (Position position = entry.position; const Event& event : entry.events) {
    keep_value(position, event);
    if (event.layout->role == Role::kOpens) open_order(position, event);
    if (schemas::refers_to_order(event.layout->role)) change_order(position, event);
    ++position;
  }
}

void Picture::keep_value(Position position, const Event& event) {
  const matcher::Digest key = keys_.of(event);
  Name name{key[0], key[1], 0};
  if (const schemas::FieldId type = schema_.discriminator; type != schemas::kNoField) {
    name[2] = matcher::read_key(schema_.fields[type], {type}, event).value_or(0);
  }
  const auto [place, is_new] = values_.try_emplace(name);
  Kept& kept = place->second;
  bytes_ -= kept.bytes.size();
  if (bytes_ + event.bytes.size() > kMaxBytes || values_.size() > kValuesOfKey * limits_.keys) {
    values_.erase(place);
    ++missing_;
    return;
  }
  bytes_ += event.bytes.size();
  kept.position = position;
  kept.event = event;
  kept.bytes.resize(event.bytes.size());
  std::copy_n(event.bytes.data(), event.bytes.size(), kept.bytes.data());
}

void Picture::open_order(Position position, const Event& add) {
  const schemas::OrderStep step{add, cycle_};
  remove_order(step.id);
  if (orders_.size() == limits_.orders || bytes_ + add.bytes.size() > kMaxBytes) {
    ++missing_;
    return;
  }
  bytes_ += add.bytes.size();
  orders_.emplace(step.id, Order{.add = {position, add, {add.bytes.begin(), add.bytes.end()}},
                                 .rank = position,
                                 .quantity = step.quantity});
}

void Picture::change_order(Position position, const Event& event) {
  const schemas::OrderStep step{event, cycle_};
  if (step.next != step.id) remove_order(step.next);
  const auto found = orders_.find(step.id);
  if (found == orders_.end()) return;

  const std::optional<std::uint64_t> left = step.leaves(found->second.quantity);
  if (!left) {
    bytes_ -= found->second.add.bytes.size();
    orders_.erase(found);
    return;
  }
  found->second.quantity = *left;
  if (step.role == Role::kReduces) return rewrite(found->second, step.id, nullptr);
  Order order = std::move(found->second);
  orders_.erase(found);
  order.rank = position;
  rewrite(order, step.next, &event);
  orders_.emplace(step.next, std::move(order));
}

void Picture::remove_order(std::uint64_t id) {
  if (const auto gone = orders_.extract(id)) bytes_ -= gone.mapped().add.bytes.size();
}

/// A replacement keeps what it does not carry, such as its side.
void Picture::rewrite(Order& order, std::uint64_t id, const Event* replacement) {
  const schemas::Layout& layout = *order.add.event.layout;
  if (order.current.empty()) order.current.assign(order.add.bytes.begin(), order.add.bytes.end());
  for (schemas::FieldId field = 0; replacement != nullptr && field < schema_.fields.size();
       ++field) {
    if (field == schema_.discriminator || schema_.fields[field].index_count != 0 ||
        replacement->layout->presence(field) != Presence::kPresent) {
      continue;
    }
    const Slot from = replacement->layout->slot({field});
    const Slot to = layout.slot({field});
    if (can_copy(from, to)) to.write(order.current, from.bits(replacement->bytes));
  }
  if (layout.id.presence != Presence::kPresent || layout.quantity.presence != Presence::kPresent) {
    ++missing_;
    return;
  }
  layout.id.write(order.current, id);
  layout.quantity.write(order.current, order.quantity);
}

void Picture::add_orders(std::vector<Item>& items) const {
  items.reserve(items.size() + orders_.size());
  for (const auto& [id, order] : orders_) {
    const Bytes current = order.current.empty() ? Bytes{order.add.bytes} : Bytes{order.current};
    items.push_back(
        {order.add.position, order.add.whole(), current, order.rank, true, id, order.quantity});
  }
}

std::vector<Picture::Item> Picture::items(bool with_orders) const {
  std::vector<Item> items;
  for (const auto& [name, kept] : values_) {
    if (with_orders && schemas::concerns_order(kept.event.layout->role)) continue;
    items.push_back({kept.position, kept.whole(), kept.bytes, kept.position});
  }
  if (with_orders) add_orders(items);
  std::ranges::sort(items, {}, &Item::position);
  return items;
}

std::vector<Picture::Item> Picture::orders() const {
  std::vector<Item> items;
  add_orders(items);
  std::ranges::sort(items, {}, &Item::position);
  return items;
}

Result<> Picture::save(Sealer& record, Draft& file) const {
  const auto end_record = [&] {
    record.seal();
    Result<> written = file.write(record.bytes());
    record.clear();
    return written;
  };
  record.put(missing_, std::uint64_t{values_.size()}, std::uint64_t{orders_.size()});
  for (const auto& [name, kept] : values_) {
    if (record.is_full()) TRY(end_record());
    save_event(record, kept.position, kept.whole());
  }
  for (const auto& [id, order] : orders_) {
    if (record.is_full()) TRY(end_record());
    save_event(record, order.add.position, order.add.whole());
    record.put(id, order.rank, order.quantity, Bytes{order.current});
  }
  return end_record();
}

/// Leaves it without a layout if its format's file is damaged.
bool Picture::load_event(Unsealer& record, Formats& formats, Kept& kept) const {
  FormatId format{};
  bool is_resolved = false;
  Bytes bytes;
  if (!record.get(kept.position, format, is_resolved, kept.event.resolved_text, bytes))
    return false;
  const schemas::Binding* binding = formats.binding_of(format);
  kept.event.layout = binding != nullptr ? binding->layout_of(bytes) : nullptr;
  kept.event.resolved = is_resolved && schema_.lookup ? schema_.lookup->field : schemas::kNoField;
  kept.bytes.assign(bytes.begin(), bytes.end());
  return true;
}

bool Picture::load(Unsealer& record, Bytes rest, Formats& formats) {
  std::uint64_t values = 0;
  std::uint64_t orders = 0;
  if (!record.get(missing_, values, orders)) return false;
  for (Kept kept; values != 0; --values) {
    if (!record.go_on(rest) || !load_event(record, formats, kept)) return false;
    kept.event.layout != nullptr ? keep_value(kept.position, kept.whole()) : void(++missing_);
  }
  orders_.reserve(std::min<std::uint64_t>(orders, limits_.orders));
  for (; orders != 0; --orders) {
    Order order;
    std::uint64_t id = 0;
    Bytes current;
    if (!record.go_on(rest) || !load_event(record, formats, order.add) ||
        !record.get(id, order.rank, order.quantity, current)) {
      return false;
    }
    order.current.assign(current.begin(), current.end());
    if (order.add.event.layout == nullptr || orders_.size() == limits_.orders) {
      ++missing_;
      continue;
    }
    bytes_ += order.add.bytes.size();
    orders_.emplace(id, std::move(order));
  }
  return true;
}

}  // namespace penstock::journal
