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
  bool varies_in_size = false;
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

/// Reads a time field as a clock in its zone would, in ticks after midnight.
/// Its ticks must make up a second.
class TimeOfDay {
 public:
  explicit TimeOfDay(const Field& field)
      : zone_{field.zone ? &*field.zone : nullptr}, second_{std::chrono::seconds{1} / field.tick} {}

  template <typename Integer>
  Integer operator()(Integer ticks) const {
    const auto day = static_cast<Integer>(kSecondsInADay * second_);
    if (zone_ != nullptr) ticks = ticks % day + day + static_cast<Integer>(offset_at(ticks));
    const Integer rest = ticks % day;
    return rest < Integer{0} ? rest + day : rest;
  }

 private:
  static constexpr std::int64_t kSecondsInADay = 86'400;

  [[nodiscard]] std::int64_t offset_at(Int128 ticks) const {
    const Int128 seconds = ticks / second_ - (ticks % second_ < 0 ? 1 : 0);
    return zone_->offset_at(seconds < INT64_MAX ? seconds : INT64_MAX).count() * second_;
  }

  const Zone* zone_;
  std::int64_t second_;
};

}  // namespace penstock::schemas
