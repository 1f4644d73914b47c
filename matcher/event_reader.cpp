#include "matcher/event_reader.h"

#include <algorithm>

#include "matcher/index/key.h"

namespace penstock::matcher {
namespace {

using schemas::Event;
using schemas::Slot;

constexpr std::size_t kKeys = std::size_t{1} << 16;

Slot looked_up_slot(const schemas::Schema& schema, const schemas::Layout& layout) {
  return schema.lookup ? layout.slots[schema.lookup->field] : Slot{};
}

}  // namespace

EventReader::EventReader(const schemas::Schema& schema)
    : schema_{schema}, values_{kKeys}, is_known_{kKeys} {
  if (schema.lookup) {
    const Slot key = schema.layouts.front().slots[schema.lookup->by];
    key_offset_ = key.offset;
    key_mask_ = static_cast<std::uint16_t>(key.mask >> 48);
  }
  for (std::size_t tag = 0; tag < shapes_.size(); ++tag) {
    const schemas::Layout& layout = schema.layouts[schema.layout_by_tag.at(tag)];
    shapes_.at(tag) = {&layout, std::max<std::size_t>(layout.size, key_offset_ + sizeof(Key)),
                       looked_up_slot(schema, layout)};
  }
}

/// Learns the field from an event that carries it, and gives it to one that doesn't. Returns false
/// if the event has a key whose value is not known yet.
inline bool EventReader::Table::resolve(Event& event, std::size_t key, const Slot& slot) const {
  Key text = 0;
  if (slot.size != 0) {
    text = event.word(slot);
    text = values[key] = text & ~padding_of(text);
    is_known[key] = key != 0;
  } else if (is_known[key]) {
    text = values[key];
  } else {
    event.resolved = schemas::kNoField;
    event.resolved_text = {};
    return key == 0;
  }
  event.resolved = field;
  store_big(event.resolved_text.data(), text);
  return true;
}

EventReader::Tally EventReader::read(std::span<const Bytes> input, Event* events) {
  // In registers: a store to an event could otherwise be thought to change them.
  const Table lookups = table();
  const std::size_t tag_offset = schema_.discriminator_offset;
  const std::size_t key_offset = key_offset_;
  const std::uint16_t key_mask = key_mask_;

  Tally tally;
  Event* event = events;
  for (const Bytes bytes : input) {
    const Shape* shape =
        &shapes_[bytes.size() > tag_offset ? static_cast<std::uint8_t>(bytes[tag_offset]) : 0];
    if (bytes.size() >= shape->least_size) [[likely]] {
      // Member by member: a temporary would be stored in pieces and copied whole, which stalls.
      event->bytes = bytes;
      event->layout = shape->layout;
      const std::size_t key = load_big<std::uint16_t>(&bytes[key_offset]) & key_mask;
      if (!lookups.resolve(*event, key, shape->looked_up)) ++tally.unresolved;
    } else if (!read_unusual(bytes, *event, tally)) {
      break;
    }
    ++event;
  }
  tally.read = static_cast<std::size_t>(event - events);
  return tally;
}

[[gnu::cold]] bool EventReader::read_unusual(Bytes bytes, Event& event, Tally& tally) {
  event = {.bytes = bytes, .layout = schema_.layout_of(bytes)};
  if (event.layout == nullptr || !schema_.lookup) return event.layout != nullptr;
  const std::size_t key = event.word(event.layout->slots[schema_.lookup->by]) >> 48;
  if (!table().resolve(event, key, looked_up_slot(schema_, *event.layout))) ++tally.unresolved;
  return true;
}

EventReader::Table EventReader::table() const {
  return {values_.begin(), is_known_.begin(),
          schema_.lookup ? schema_.lookup->field : schemas::kNoField};
}

void EventReader::forget() { std::ranges::fill(is_known_, false); }

}  // namespace penstock::matcher
