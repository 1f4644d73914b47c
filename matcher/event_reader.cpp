#include "matcher/event_reader.h"

#include <algorithm>
#include <utility>

#include "matcher/index/key.h"

namespace penstock::matcher {
namespace {

using schemas::Event;
using schemas::Slot;

constexpr std::size_t kKeys = std::size_t{1} << 16;

}  // namespace

EventReader::EventReader(const schemas::Schema& schema)
    : schema_{schema}, values_{kKeys}, is_known_{kKeys} {
  if (schema.lookup) {
    const Slot key = schema.layouts.front().slots[schema.lookup->by];
    key_offset_ = key.offset;
    key_mask_ = static_cast<std::uint16_t>(key.mask >> 48);
  } else {
    values_[0].padded = 1;  // so that every event takes the quick way, and finds nothing
  }
  for (std::size_t tag = 0; tag < shapes_.size(); ++tag) {
    const schemas::Layout& layout = schema.layouts[schema.layout_by_tag.at(tag)];
    const Slot slot = schema.lookup ? layout.slots[schema.lookup->field] : Slot{};
    // The quick test would not see that a value had been cut short.
    const bool is_narrowed =
        slot.size != 0 && slot.size != schema.fields[schema.lookup->field].size;
    const std::size_t least_size = std::max<std::size_t>(layout.size, key_offset_ + sizeof(Key));
    shapes_.at(tag) = {
        .layout = &layout,
        .least_size = is_narrowed ? UINT32_MAX : static_cast<std::uint32_t>(least_size),
        .window = slot.window,
        .lead_bits = slot.lead_bits,
        .mask = byte_swap(slot.mask)};
  }
}

EventReader::Tally EventReader::read(std::span<const Bytes> input, Event* events) {
  // In registers: a store to an event could otherwise be thought to change them.
  const Value* const values = values_.begin();
  const schemas::FieldId field = schema_.lookup ? schema_.lookup->field : schemas::kNoField;
  const std::size_t tag_offset = schema_.discriminator_offset;
  const std::size_t key_offset = key_offset_;
  const std::uint16_t key_mask = key_mask_;

  // Nearly every event has a known key, and carries the same value as before or none. Which of
  // the two cannot be predicted, so one test serves both.
  const auto read_quickly = [&](Bytes bytes, Event& event) {
    if (bytes.size() <= tag_offset) return false;
    const Shape& shape = shapes_[static_cast<std::uint8_t>(bytes[tag_offset])];
    if (bytes.size() < shape.least_size) return false;
    const Value& value = values[load_big<std::uint16_t>(&bytes[key_offset]) & key_mask];
    const Key carried = load<Key>(&bytes[shape.window], std::endian::native) >> shape.lead_bits;
    if (value.padded == 0 || ((carried ^ value.padded) & shape.mask) != 0) [[unlikely]] {
      return false;
    }
    // Member by member: a temporary would be stored in pieces and copied whole, which stalls.
    event.resolved_text = value.text;
    event.layout = shape.layout;
    event.bytes = bytes;
    event.resolved = field;
    return true;
  };

#pragma GCC unroll 4
  for (const Bytes bytes : input) {
    if (bytes.size() < key_offset + sizeof key_mask) continue;
    __builtin_prefetch(&values[load_big<std::uint16_t>(&bytes[key_offset]) & key_mask]);
  }
  Tally tally;
  Event* event = events;
  for (const Bytes bytes : input) {
    if (!read_quickly(bytes, *event)) [[unlikely]] {
      if (!read_slowly(bytes, *event, tally)) break;
    }
    ++event;
  }
  tally.read = static_cast<std::size_t>(event - events);
  return tally;
}

/// Learns the looked-up field from an event that carries it, and gives it to one that doesn't.
[[gnu::noinline]] bool EventReader::read_slowly(Bytes bytes, Event& event, Tally& tally) {
  event = {.bytes = bytes, .layout = schema_.layout_of(bytes)};
  if (event.layout == nullptr || !schema_.lookup) return event.layout != nullptr;
  const auto [field, by] = *schema_.lookup;
  const std::size_t key = event.word(event.layout->slots[by]) >> 48;
  if (event.layout->has(field)) {
    const Key text = event.word(event.layout->slots[field]);
    store_big(event.resolved_text.data(), text & ~padding_of(text));
    if (key != 0) {
      values_[key] = {.padded = byte_swap(text), .text = event.resolved_text};
      is_known_[key] = true;
      keys_used_ = std::max(keys_used_, key + 1);
    }
  } else if (is_known_[key]) {
    event.resolved_text = values_[key].text;
  } else {
    tally.unresolved += key != 0 ? 1 : 0;
    return true;
  }
  event.resolved = field;
  return true;
}

void EventReader::forget() {
  std::fill_n(values_.begin(), keys_used_, Value{});
  std::fill_n(is_known_.begin(), std::exchange(keys_used_, 0), false);
}

}  // namespace penstock::matcher
