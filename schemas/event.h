#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "schemas/schema.h"

namespace penstock::schemas {

/// Holds any integer field, signed or not.
__extension__ using Int128 = __int128;

/// An event's bytes where they arrived, and the layout to read them by. Owns nothing.
struct Event {
  Bytes bytes;
  const Layout* layout = nullptr;
  /// The field that the schema's lookup is for, if the event carries it or it was found; and its
  /// characters, padded with NULs.
  FieldId resolved = kNoField;
  std::array<std::byte, 8> resolved_text{};

  [[nodiscard]] bool has(FieldId field) const { return layout->has(field) || field == resolved; }

  /// A field of up to eight bytes in one load: its first byte is the word's top byte, and what
  /// follows its last is unspecified.
  [[nodiscard]] std::uint64_t word(Slot slot) const {
    if (bytes.size() >= 8) [[likely]] {
      return load_big<std::uint64_t>(&bytes[slot.window]) << slot.lead_bits;
    }
    std::array<std::byte, 8> padded{};
    std::ranges::copy(bytes, padded.begin());
    return load_big<std::uint64_t>(padded.data()) << slot.lead_bits;
  }

  /// An integer field's bits, extended with zeros.
  [[nodiscard]] std::uint64_t bits(FieldId field, std::endian order) const {
    const Slot slot = layout->slots[field];
    const std::uint64_t as_big = word(slot) >> slot.spare_bits;
    return order == std::endian::big ? as_big : byte_swap(as_big << slot.spare_bits);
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
