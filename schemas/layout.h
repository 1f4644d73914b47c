#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "base/bytes.h"
#include "schemas/field.h"
#include "schemas/idl/idl.h"

namespace penstock::schemas {

static_assert(std::endian::native == std::endian::little);

using idl::Role;

/// Whether an event acts on an order that is already open.
constexpr bool refers_to_order(Role role) {
  return role == Role::kReduces || role == Role::kCloses || role == Role::kReplaces;
}
constexpr bool concerns_order(Role role) { return role == Role::kOpens || refers_to_order(role); }

struct Binding;
struct Source;

/// Whether the events of some kind have a field.
enum class Presence : std::uint8_t { kAbsent, kPresent, kVaries };

/// The eight bytes at a slot's window, as they lie in memory. An event may have fewer.
inline std::uint64_t window_of(Bytes event, std::size_t window) {
  std::uint64_t word = 0;
  if (event.size() >= sizeof word) [[likely]] {
    return load<std::uint64_t>(&event[window], std::endian::native);
  }
  for (std::size_t i = 0; i < event.size(); ++i) {
    word |= static_cast<std::uint64_t>(event[i]) << (8 * i);
  }
  return word;
}

/// Where a value of up to eight bytes lies in every event of one layout, so that one load reads it.
/// Any other has the presence `kVaries`, and must be looked for in each event.
struct Slot {
  Presence presence = Presence::kAbsent;
  bool is_big_endian = false;  ///< text never is
  bool is_bit_field = false;
  std::uint8_t shift = 0;    ///< the bits of the window below the value
  std::uint32_t window = 0;  ///< the offset of eight bytes that end with it, or else 0
  std::uint64_t mask = 0;
  const ndr::Type* type = nullptr;  ///< the sender's

  /// The value's bits, extended with zeros; or 0 if it is absent.
  [[nodiscard]] std::uint64_t bits(Bytes event) const {
    const std::uint64_t word = window_of(event, window);
    return (is_big_endian ? byte_swap(word) : word) >> shift & mask;
  }

  /// The slot is present. Bits that do not fit are left out.
  void write(MutableBytes event, std::uint64_t value) const {
    const auto in_order = [&](std::uint64_t word) {
      return is_big_endian ? byte_swap(word) : word;
    };
    const std::uint64_t rest = in_order(window_of(event, window)) & ~(mask << shift);
    const std::uint64_t word = in_order(rest | (value & mask) << shift);
    std::memcpy(&event[window], &word, std::min(sizeof word, event.size()));
  }

  /// As `ndr::Value::integer`.
  [[nodiscard]] Int128 integer(Bytes event) const {
    const std::uint64_t value = bits(event);
    if (type->kind == ndr::Kind::kUnsigned || type->kind == ndr::Kind::kText) return value;
    if (type->kind == ndr::Kind::kBoolean) return value != 0 ? 1 : 0;
    const std::uint64_t sign = mask / 2 + 1;
    return static_cast<std::int64_t>((value ^ sign) - sign);
  }
};

Slot slot_at(std::size_t offset, const Source& source, std::endian byte_order);

/// A position in `Binding::sources`.
using SourceId = std::uint16_t;
inline constexpr SourceId kNoSource = 0xFFFF;
inline constexpr SourceId kVaryingSource = 0xFFFE;

/// One form that a sender's events take: its members for one of the schema's message types.
struct Layout {
  static constexpr std::uint32_t kNoSize = std::numeric_limits<std::uint32_t>::max();

  const Binding* binding = nullptr;
  std::uint32_t index = 0;  ///< small, and its own among all the layouts of its channel
  Role role = Role::kPlain;
  std::uint32_t size = 0;             ///< no good event is shorter
  std::uint32_t sure_size = kNoSize;  ///< an event this long is good, whatever it holds
  /// And one this long can be read by the binding's `Shortcut`.
  std::uint32_t shortcut_size = kNoSize;

  // The fields of the schema's lookup and life cycle.
  Slot looked_up;
  Slot lookup_key;
  Slot id;
  Slot quantity;
  Slot successor;

  std::vector<SourceId> sources;  ///< for each field of the event's own struct

  [[nodiscard]] Presence presence(FieldId field) const;
  [[nodiscard]] Slot slot(const Path& path) const;
};

}  // namespace penstock::schemas
