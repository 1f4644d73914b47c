#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "schemas/schema.h"

namespace penstock::schemas {

static_assert(std::endian::native == std::endian::little);

/// Holds any integer field, signed or not.
__extension__ using Int128 = __int128;

/// The eight bytes at a slot's window, as they lie in memory. An event may have fewer.
inline std::uint64_t window_of(Bytes event, std::size_t window) {
  std::uint64_t word = 0;
  if (event.size() >= sizeof word) [[likely]] {
    return penstock::load<std::uint64_t>(&event[window], std::endian::native);
  }
  for (std::size_t i = 0; i < event.size(); ++i) {
    word |= static_cast<std::uint64_t>(event[i]) << (8 * i);
  }
  return word;
}

/// An event's bytes where they arrived, and the layout to read them by. Owns nothing.
struct Event {
  Bytes bytes;
  const Layout* layout = nullptr;
  /// The field that the schema's lookup is for, if the event carries it or it was found; and its
  /// characters, padded with NULs, or else just NULs.
  FieldId resolved = kNoField;
  std::array<std::byte, 8> resolved_text{};

  [[nodiscard]] bool has(FieldId field) const { return layout->has(field) || field == resolved; }

  /// A field of up to eight bytes in one load, with its first byte on top and zeros after its last.
  [[nodiscard]] std::uint64_t word(const Slot& slot) const {
    return byte_swap(window_of(bytes, slot.window)) << slot.lead_bits & slot.mask;
  }

  /// An integer field's bits, extended with zeros; or 0 if the event lacks it.
  [[nodiscard]] std::uint64_t bits(FieldId field, std::endian order) const {
    const Slot& slot = layout->slots[field];
    return order == std::endian::big ? word(slot) >> slot.spare_bits : byte_swap(word(slot));
  }
};

/// An integer field that the event has, without its decimal point. Reads byte by byte, so it is
/// the reference that the quick readers are tested against.
Int128 integer_of(const Schema& schema, const Event& event, FieldId field);

/// A text field that the event has, without its trailing padding.
std::string_view text_of(const Event& event, FieldId field);

/// The text without trailing spaces and NULs.
std::string_view without_padding(std::string_view text);

/// Appends the event as one JSON object, with exact numbers and no newline. Bytes outside ASCII
/// are read as Latin-1.
void append_json(std::string& out, const Schema& schema, const Event& event);

/// Appends the event as `name=value` words for people, with times of day, and no newline.
void append_text(std::string& out, const Schema& schema, const Event& event);

}  // namespace penstock::schemas
