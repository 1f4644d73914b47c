#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/result.h"

namespace penstock::schemas {

inline constexpr std::size_t kMaxFields = 1024;
inline constexpr std::size_t kMaxLayoutSize = 65'535;
inline constexpr unsigned kMaxDecimals = 18;

/// A position in `Schema::fields` and in `Layout::slots`.
using FieldId = std::uint16_t;
inline constexpr FieldId kNoField = 0xFFFF;

/// A name that filters use. It means the same in every layout that carries it.
struct Field {
  enum class Kind : std::uint8_t { kUnsigned, kSigned, kText };

  std::string name;
  Kind kind = Kind::kUnsigned;
  std::size_t size = 0;   ///< in the layout where it is widest
  unsigned decimals = 0;  ///< implied decimal places
  Duration tick{0};       ///< what 1 stands for in a time, and zero in any other field
};

/// Where a field lies in one layout.
struct Slot {
  std::uint16_t offset = 0;
  std::uint16_t size = 0;  ///< 0 if the layout lacks the field
  /// The offset of eight bytes that hold the field and lie inside the layout, so that one load
  /// reads a field of any width; and the bits of that load which come before the field.
  std::uint16_t window = 0;
  std::uint8_t lead_bits = 0;
  std::uint8_t spare_bits = 0;  ///< 64 less the field's own
  std::uint64_t mask = 0;       ///< as many ones, at the top
};

/// What an event means beyond its fields.
enum class Role : std::uint8_t {
  kPlain,
  kStatus,  ///< passes to streams that include status
  kOpens,   ///< this and the next three are the steps of the life cycle
  kReduces,
  kCloses,
  kReplaces,
};

/// One form that an event can take: the common fields, and a branch of the schema's union.
struct Layout {
  std::string name;  ///< the branch's; empty for an event of an unknown type
  std::string tags;  ///< the discriminator's values that choose it
  std::uint16_t index = 0;
  std::uint16_t size = 0;
  Role role = Role::kPlain;
  std::vector<FieldId> fields;  ///< in the order of their bytes
  std::vector<Slot> slots;      ///< one for each field of the schema

  [[nodiscard]] bool has(FieldId field) const { return slots[field].size != 0; }
};

/// An event without `field` has the one last carried by an event with the same non-zero `by`.
struct Lookup {
  FieldId field = kNoField;
  FieldId by = kNoField;
};

/// Events that open, reduce, close and replace the thing, such as an order, that `id` names.
struct LifeCycle {
  std::string name;
  FieldId id = kNoField;
  FieldId quantity = kNoField;
  FieldId successor = kNoField;  ///< the new id in a replacement
};

/// An event type, laid out so that fields are read in place. Immutable once made.
struct Schema {
  std::string name;
  std::endian byte_order = std::endian::little;
  std::vector<Field> fields;
  /// The union's branches, then the common fields alone, then ever fewer of those.
  std::vector<Layout> layouts;
  FieldId key = kNoField;
  FieldId discriminator = kNoField;
  std::optional<Lookup> lookup;
  std::optional<LifeCycle> life_cycle;

  std::size_t discriminator_offset = 0;
  std::size_t branch_count = 0;
  std::array<std::uint16_t, 256> layout_by_tag{};  ///< `branch_count` for an unknown tag

  [[nodiscard]] std::optional<FieldId> find(std::string_view field_name) const;

  /// The layout that an event's type calls for, judged from its first bytes. Null if the type is
  /// unknown or they don't reach it.
  [[nodiscard]] const Layout* declared_layout(Bytes start) const {
    if (discriminator == kNoField) return &layouts.front();
    if (start.size() <= discriminator_offset) return nullptr;
    const std::size_t index = layout_by_tag[static_cast<std::uint8_t>(start[discriminator_offset])];
    return index < branch_count ? &layouts[index] : nullptr;
  }

  /// The layout to read an event by, or null if the event is too short for its type. An event of
  /// an unknown type has the common fields that fit in it.
  [[nodiscard]] const Layout* layout_of(Bytes event) const {
    if (const Layout* layout = declared_layout(event)) [[likely]] {
      return event.size() >= layout->size ? layout : nullptr;
    }
    return common_layout(event.size());
  }

 private:
  [[nodiscard]] const Layout* common_layout(std::size_t size) const;
};

/// Lays out the struct `type_name` of an IDL text. Errors give `file_name`, line and column.
Result<Schema> load(std::string_view idl, std::string_view file_name, std::string_view type_name);

}  // namespace penstock::schemas
