#include "matcher/event_reader.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "matcher/language/key.h"

namespace penstock::matcher {
namespace {

using schemas::Binding;
using schemas::Event;
using schemas::Layout;
using schemas::Presence;

constexpr std::size_t kKeys = std::size_t{1} << 16;

/// The looked-up field as it lies in memory, if the event has it of its own.
std::optional<std::uint64_t> carried_by(const Event& event, schemas::FieldId field) {
  const schemas::Slot& slot = event.layout->looked_up;
  if (slot.presence == Presence::kAbsent) return std::nullopt;
  if (slot.presence == Presence::kPresent) return slot.bits(event.bytes);
  const std::optional<std::string_view> text = event.text({field});
  return text ? std::optional{byte_swap(key_of_text(*text))} : std::nullopt;
}

/// All that an event needs if its schema has no lookup. Returns how many were good.
std::size_t find_layouts(std::span<const Bytes> input, const Binding& binding, Event* events) {
  const std::size_t tag_offset = binding.shortcut.tag_offset;
  Event* event = events;
  for (const Bytes bytes : input) {
    const Layout* layout =
        bytes.size() > tag_offset
            ? binding.shortcut.layouts[static_cast<std::uint8_t>(bytes[tag_offset])]
            : nullptr;
    if (layout == nullptr || bytes.size() < layout->shortcut_size) [[unlikely]] {
      layout = binding.layout_of(bytes);
      if (layout == nullptr) break;
    }
    event->layout = layout;
    event->bytes = bytes;
    event->resolved = schemas::kNoField;
    ++event;
  }
  return static_cast<std::size_t>(event - events);
}

}  // namespace

EventReader::EventReader(const schemas::Schema& schema)
    : lookup_{schema.lookup.value_or(schemas::Lookup{})}, values_{kKeys}, is_known_{kKeys} {}

EventReader::Tally EventReader::read(std::span<const Bytes> input, const Binding& binding,
                                     Event* events) {
  if (lookup_.field == schemas::kNoField) return {.read = find_layouts(input, binding, events)};

  // In registers: a store to an event could otherwise be thought to change them.
  const Value* const values = values_.begin();
  const schemas::FieldId field = lookup_.field;
  const std::size_t tag_offset = binding.shortcut.tag_offset;
  const std::size_t key_offset = binding.shortcut.key_offset;
  const int key_turn = binding.shortcut.key_turn;
  const std::uint16_t key_mask = binding.shortcut.key_mask;
  const auto value_of = [&](Bytes bytes) -> const Value& {
    const auto pair = load<std::uint16_t>(&bytes[key_offset], std::endian::little);
    return values[std::rotl(pair, key_turn) & key_mask];
  };

  // Nearly every event has a known key, and carries the same value as before or none. Which of
  // the two cannot be predicted, so one test serves both.
  const auto read_quickly = [&](Bytes bytes, Event& event) {
    if (bytes.size() <= tag_offset) return false;
    const Layout* layout = binding.shortcut.layouts[static_cast<std::uint8_t>(bytes[tag_offset])];
    if (bytes.size() < layout->shortcut_size) return false;
    const Value& value = value_of(bytes);
    const schemas::Slot& slot = layout->looked_up;
    const Key carried = load<Key>(&bytes[slot.window], std::endian::native) >> slot.shift;
    if (value.padded == 0 || ((carried ^ value.padded) & slot.mask) != 0) [[unlikely]] {
      return false;
    }
    // Member by member: a temporary would be stored in pieces and copied whole, which stalls.
    event.resolved_text = value.text;
    event.layout = layout;
    event.bytes = bytes;
    event.resolved = field;
    return true;
  };

  Tally tally;
  Event* event = events;
  for (const Bytes bytes : input) {
    if (!read_quickly(bytes, *event)) [[unlikely]] {
      if (!read_slowly(bytes, binding, *event, tally)) break;
    }
    ++event;
  }
  tally.read = static_cast<std::size_t>(event - events);
  return tally;
}

/// Learns the looked-up field from an event that carries it, and gives it to one that doesn't.
[[gnu::noinline]] bool EventReader::read_slowly(Bytes bytes, const Binding& binding, Event& event,
                                                Tally& tally) {
  event = {.bytes = bytes, .layout = binding.layout_of(bytes)};
  if (event.layout == nullptr) return false;
  const std::size_t key = event.bits(event.layout->lookup_key, lookup_.by) % kKeys;
  if (const std::optional<std::uint64_t> padded = carried_by(event, lookup_.field)) {
    const Key text = byte_swap(*padded);
    store_big(event.resolved_text.data(), text & ~padding_of(text));
    if (key != 0) {
      values_[key] = {.padded = *padded, .text = event.resolved_text};
      is_known_[key] = true;
      keys_used_ = std::max(keys_used_, key + 1);
    }
  } else if (is_known_[key]) {
    event.resolved_text = values_[key].text;
  } else {
    tally.unresolved += key != 0 ? 1 : 0;
    return true;
  }
  event.resolved = lookup_.field;
  return true;
}

std::vector<EventReader::Known> EventReader::known() const {
  std::vector<Known> all;
  for (std::size_t key = 0; key < keys_used_; ++key) {
    if (is_known_[key]) all.push_back({key, values_[key].text});
  }
  return all;
}

/// As the next event that carries it will most likely have it. If not, that goes the slow way once.
void EventReader::learn(std::span<const Known> values) {
  for (const auto& [key, text] : values) {
    if (key == 0 || key >= kKeys) continue;
    const Key letters = load_big<Key>(text.data());
    values_[key] = {.padded = byte_swap(letters | (padding_of(letters) & kSpaces)), .text = text};
    is_known_[key] = true;
    keys_used_ = std::max<std::size_t>(keys_used_, key + 1);
  }
}

void EventReader::forget() {
  std::fill_n(values_.begin(), keys_used_, Value{});
  std::fill_n(is_known_.begin(), std::exchange(keys_used_, 0), false);
}

}  // namespace penstock::matcher
