#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/bytes.h"
#include "schemas/ndr/description/traits.h"
#include "schemas/schema.h"

namespace penstock::schemas {

using ndr::without_padding;

/// An event's bytes where they arrived, and the layout to read them by. Owns nothing, and never
/// allocates. It has a field if it still would after conversion to the schema's own format.
struct Event {
  Bytes bytes;
  const Layout* layout = nullptr;
  /// The field that the schema's lookup is for, if the event carries it or it was found; and its
  /// characters, padded with NULs, or else just NULs.
  FieldId resolved = kNoField;
  std::array<std::byte, 8> resolved_text{};

  [[nodiscard]] const Binding& binding() const { return *layout->binding; }
  [[nodiscard]] const ndr::Format& format() const { return *layout->binding->format; }

  [[nodiscard]] bool has(const Path& path) const;

  // Each gives nothing if the event lacks the field, which must be of its kind.

  /// An integer without its decimal point, an enum's value, or a boolean's 0 or 1.
  [[nodiscard]] std::optional<Int128> integer(const Path& path) const;
  [[nodiscard]] std::optional<double> real(const Path& path) const;
  /// A string or text as its sender has it: only text is without its trailing padding.
  [[nodiscard]] std::optional<std::string_view> text(const Path& path) const;

  /// An unsigned field by its slot in the layout, or 0 if the event lacks it.
  [[nodiscard]] std::uint64_t bits(const Slot& slot, FieldId field) const {
    if (slot.presence != Presence::kVaries) [[likely]] {
      return slot.bits(bytes);
    }
    return static_cast<std::uint64_t>(integer({field}).value_or(0));
  }

  /// The looked-up field's value, unless the event carries that itself or it is not known.
  [[nodiscard]] std::optional<std::string_view> looked_up() const;
};

}  // namespace penstock::schemas
