#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "schemas/idl/tree.h"

namespace penstock::idl {

inline constexpr std::uint32_t kPointerSize = 8;

struct Extent {
  std::uint64_t size = 0;
  std::uint64_t alignment = 1;
};

/// Where the members of a struct, bitset or union lie.
struct Placement {
  Extent whole;
  Extent branches;  ///< of a union without its discriminator
  std::uint64_t branches_offset = 0;
  std::map<const Member*, std::uint64_t> first_bits;  ///< of a struct's members
};

/// Lays types out as a C compiler does on x86-64, and refuses those that no event can hold. What
/// lies in a packed struct is packed too.
class Placer {
 public:
  /// Places all the types that `record` is made of as well. The result lives as long as the placer.
  Result<const Placement*> place(const Type& record, bool is_packed);

  /// Of a type that has been placed as part of a record.
  [[nodiscard]] const Placement& placed(const Type& record, bool is_packed) const;

 private:
  Result<Placement> place_struct(const Type& type, bool is_packed);
  Result<Placement> place_union(const Type& type, bool is_packed);
  Result<Extent> extent_of(const Member& member, bool is_packed);
  Result<Extent> extent_of(const Type& type, const Member& user, bool is_packed);

  std::map<std::pair<const Type*, bool>, Placement> placements_;
  std::vector<const Type*> open_;
};

/// Whether `record` is packed where it lies.
bool packs(const Type& record, bool is_in_packed);

}  // namespace penstock::idl
