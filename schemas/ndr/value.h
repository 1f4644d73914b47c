#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/bytes.h"
#include "schemas/ndr/format.h"

namespace penstock::ndr {

/// Holds any integer field, signed or not.
__extension__ using Int128 = __int128;

/// One part of an event, read where it lies. The event must have passed `check`, and it and its
/// format must outlive the value. Never allocates.
class Value {
 public:
  /// The event's own struct.
  Value(const Format& format, Bytes event) : Value{format, event.data(), format.root(), 0} {}
  /// A part on its own, anywhere in memory. Its pointers may be read, but not followed.
  Value(const Format& format, const Type& type, const std::byte* place)
      : Value{format, place, type, 0} {}

  [[nodiscard]] const Type& type() const { return *type_; }
  [[nodiscard]] std::size_t offset() const { return offset_; }

  /// An integer without its decimal point, an enum's value, a boolean's 0 or 1, or a character.
  [[nodiscard]] Int128 integer() const;
  [[nodiscard]] double real() const;
  /// A string, or text without its trailing spaces and NULs.
  [[nodiscard]] std::string_view text() const;

  /// How many elements an array or a sequence has.
  [[nodiscard]] std::size_t length() const;
  [[nodiscard]] Value element(std::size_t index) const;
  /// Where a string's or a sequence's pointer leads, as an offset in the event.
  [[nodiscard]] std::uint64_t reference() const;

  /// False for an absent optional member of this struct, and for one of another branch.
  [[nodiscard]] bool has(const Member& member) const;
  /// False only for a member of another branch.
  [[nodiscard]] bool is_chosen(const Member& member) const;
  [[nodiscard]] Value member(const Member& member) const;
  /// The member of this name that is there, if one is.
  [[nodiscard]] std::optional<Value> find(std::string_view name) const;

 private:
  Value(const Format& format, const std::byte* event, const Type& type, std::size_t offset)
      : format_{&format}, event_{event}, type_{&type}, offset_{offset} {}

  /// The distance is from the value's own start.
  [[nodiscard]] std::uint64_t bits_at(std::ptrdiff_t distance, std::size_t size) const;

  const Format* format_;
  const std::byte* event_;
  const Type* type_;
  std::size_t offset_;
  std::uint8_t bit_offset_ = 0;
  std::uint8_t bit_count_ = 0;
};

/// Whether a discriminator's value chooses the branch.
bool chooses(const Branch& branch, std::int64_t discriminator);

}  // namespace penstock::ndr
