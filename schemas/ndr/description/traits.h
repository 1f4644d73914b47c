#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "schemas/ndr/format.h"
#include "schemas/ndr/value.h"

/// Small questions about the parts of a description, and the words for them in errors.
namespace penstock::ndr {

inline bool is_integer(const Type& type) {
  return type.kind == Kind::kSigned || type.kind == Kind::kUnsigned;
}

inline bool is_integral(const Type& type) {
  return is_integer(type) || type.kind == Kind::kEnum || type.kind == Kind::kBoolean;
}

inline bool is_signed(const Type& type) {
  return type.kind == Kind::kSigned || type.kind == Kind::kEnum;
}

inline bool is_character(const Type& type) { return type.kind == Kind::kText && type.size == 1; }

inline bool is_pointer(const Type& type) {
  return type.kind == Kind::kString || type.kind == Kind::kSequence;
}

inline std::string_view without_padding(std::string_view text) {
  while (text.ends_with(' ') || text.ends_with('\0')) text.remove_suffix(1);
  return text;
}

/// Where a sequence's length is in the struct that has the sequence as a member.
inline std::int64_t length_offset(const Member& member, const Type& sequence) {
  return std::int64_t{member.offset} + sequence.length_offset;
}

/// With its presence byte.
inline std::uint32_t end_of(const Format& format, const Member& member) {
  return std::max(member.offset + format.type(member.type).size,
                  member.presence ? *member.presence + 1 : 0);
}

struct Range {
  Int128 least;
  Int128 most;

  [[nodiscard]] bool holds(Range other) const { return least <= other.least && other.most <= most; }
};

/// The values of an integer or an enum. `bit_count` is 0 unless it is a bit-field.
Range range_of(const Type& type, unsigned bit_count);

/// The most characters or elements that text, a string or a sequence can have in an event.
std::size_t capacity_of(const Type& type);

/// Whether some value of one discriminator chooses both branches.
bool can_coincide(const Branch& a, const Branch& b);

/// Whether a struct in this process's memory can have the format.
Result<> check_host_pointers(const Format& format);

/// As in `int32`, `uint8:3`, `string<16>` or `array of 4`.
std::string spell(const Type& type, unsigned bit_count = 0);

/// Where a walk over types is. A walk that fails returns without leaving, so the place is kept.
class FieldPath {
 public:
  void enter(std::string_view name) { names_.push_back(name); }
  void leave() { names_.pop_back(); }

  /// Puts the field, if there is one, before an error.
  [[nodiscard]] Result<> blame(Result<> result) const;

 private:
  std::vector<std::string_view> names_;
};

}  // namespace penstock::ndr
