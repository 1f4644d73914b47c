#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "schemas/ndr/format.h"
#include "schemas/ndr/value.h"
#include "schemas/zone.h"

namespace penstock::schemas {

using ndr::Int128;

/// A position in `Schema::fields`.
using FieldId = std::uint16_t;
inline constexpr FieldId kNoField = 0xFFFF;
static_assert(ndr::kMaxExpandedSize < kNoField);

inline constexpr std::size_t kMaxIndices = 4;

/// A member at any depth, or all the elements of an array or a sequence at once. Members of one
/// name in several branches of a union are one field, which is as wide as the widest.
struct Field {
  using Kind = ndr::Kind;

  std::string name;  ///< without its parents'; empty for elements
  FieldId parent = kNoField;
  std::vector<FieldId> parts;    ///< a struct's members, or the one field for the elements
  std::size_t index_count = 0;   ///< how many indices a path to it has
  bool is_mixed = false;         ///< its branches disagree on its type, so it cannot be read
  bool is_always_there = false;  ///< in every whole event
  bool is_key = false;

  Kind kind = Kind::kStruct;
  std::size_t size = 0;
  std::size_t capacity = 0;  ///< the most elements that it can have
  unsigned decimals = 0;     ///< implied decimal places
  Duration tick{0};          ///< what 1 stands for in a time, and zero in any other field
  std::optional<Zone> zone;
  const ndr::Type* type = nullptr;  ///< in the first branch that has it

  [[nodiscard]] bool is_signed() const { return kind == Kind::kSigned || kind == Kind::kEnum; }
  [[nodiscard]] bool has_elements() const {
    return !is_mixed && (kind == Kind::kArray || kind == Kind::kSequence);
  }
};

/// One value of an event: `depth[2].size` is the field `depth[].size`, with the index 2.
struct Path {
  FieldId field = kNoField;
  std::array<std::uint32_t, kMaxIndices> indices{};  ///< the outermost first

  friend auto operator<=>(const Path&, const Path&) = default;
};

/// What a clock in a time field's zone shows, in ticks after midnight.
template <typename Integer>
Integer time_of_day(const Field& field, Integer ticks) {
  const auto day = static_cast<Integer>(std::chrono::days{1} / field.tick);
  if (field.zone) {
    const auto second = static_cast<Integer>(std::chrono::seconds{1} / field.tick);
    const Int128 seconds = ticks / second - (ticks % second < Integer{0} ? 1 : 0);
    const auto offset = field.zone->offset_at(seconds < INT64_MAX ? seconds : INT64_MAX);
    ticks = ticks % day + static_cast<Integer>((std::chrono::days{1} + offset) / field.tick);
  }
  const Integer rest = ticks % day;
  return rest < Integer{0} ? rest + day : rest;
}

}  // namespace penstock::schemas
