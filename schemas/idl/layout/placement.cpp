#include "schemas/idl/layout/placement.h"

#include <algorithm>

#include "base/bytes.h"

namespace penstock::idl {
namespace {

using Kind = Type::Kind;

Failure too_large(Place place) {
  return place.mistake(fmt::format("this is larger than an event's {} MiB", kMaxEventSize >> 20));
}

}  // namespace

bool packs(const Type& record, bool is_in_packed) {
  return is_in_packed || (record.traits && record.traits->is_packed);
}

Result<const Placement*> Placer::place(const Type& record, bool is_packed) {
  const std::pair key{&record, packs(record, is_packed)};
  if (const auto known = placements_.find(key); known != placements_.end()) return &known->second;
  open_.push_back(&record);
  Result<Placement> placement = record.kind == Kind::kUnion ? place_union(record, key.second)
                                                            : place_struct(record, key.second);
  open_.pop_back();
  if (!placement) return Failure{placement.error()};
  if (placement->whole.size > kMaxEventSize) return too_large(record.place);
  return &(placements_[key] = std::move(*placement));
}

const Placement& Placer::placed(const Type& record, bool is_packed) const {
  return placements_.at({&record, packs(record, is_packed)});
}

Result<Placement> Placer::place_struct(const Type& type, bool is_packed) {
  Placement placement;
  std::uint64_t next_bit = 0;
  for (const Member* member : type.all_members()) {
    TRY_ASSIGN(const Extent extent, extent_of(*member, is_packed));
    const std::uint64_t unit = 8 * extent.alignment;
    // A bit-field moves on only if it would lie across two integers of its type.
    if (member->bit_count == 0 || (!is_packed && next_bit % unit + member->bit_count > unit)) {
      next_bit = round_up(next_bit, unit);
    }
    placement.first_bits[member] = next_bit;
    next_bit += member->bit_count != 0 ? member->bit_count : 8 * extent.size;
    if (member->name.empty()) continue;
    placement.whole.alignment = std::max(placement.whole.alignment, extent.alignment);
  }
  const std::uint64_t used = std::max<std::uint64_t>({(next_bit + 7) / 8, type.size, 1});
  placement.whole.size = round_up(used, placement.whole.alignment);
  return placement;
}

Result<Placement> Placer::place_union(const Type& type, bool is_packed) {
  Placement placement;
  Extent& branches = placement.branches;
  for (const Member& branch : type.members) {
    TRY_ASSIGN(const Extent extent, extent_of(branch, is_packed));
    branches = {std::max(branches.size, extent.size),
                std::max(branches.alignment, extent.alignment)};
  }
  branches.size = round_up(branches.size, branches.alignment);
  TRY_ASSIGN(const Extent tag, extent_of(*type.discriminator, type.members.front(), is_packed));
  placement.branches_offset = round_up(tag.size, branches.alignment);
  placement.whole.alignment = std::max(tag.alignment, branches.alignment);
  placement.whole.size =
      round_up(placement.branches_offset + branches.size, placement.whole.alignment);
  return placement;
}

Result<Extent> Placer::extent_of(const Member& member, bool is_packed) {
  TRY_ASSIGN(Extent extent, extent_of(*member.type, member, is_packed));
  if (!member.chosen_by.empty()) return placed(*member.type, is_packed).branches;
  if (!member.sized_by.empty()) extent.size = kPointerSize;
  if (member.is_optional) extent.size += extent.alignment;
  return extent;
}

Result<Extent> Placer::extent_of(const Type& type, const Member& user, bool is_packed) {
  const auto aligned = [&](std::uint64_t size, std::uint64_t alignment) {
    return Extent{size, is_packed ? 1 : alignment};
  };
  if (type.kind == Kind::kUnsupported) {
    return user.place.mistake(fmt::format("an event cannot hold {}", type.name));
  }
  if (type.kind == Kind::kString) return aligned(kPointerSize, kPointerSize);
  if (type.element != nullptr) {
    TRY_ASSIGN(const Extent element, extent_of(*type.element, user, is_packed));
    if (type.kind == Kind::kSequence) return aligned(2 * kPointerSize, kPointerSize);
    if (element.size * type.count > kMaxEventSize) return too_large(user.place);
    return Extent{element.size * type.count, element.alignment};
  }
  if (!type.is_record()) {
    return type.bytes != 0 ? Extent{type.bytes, 1} : aligned(type.size, type.size);
  }
  if (!type.is_defined) return user.place.mistake(fmt::format("{} is never defined", type.name));
  if (std::ranges::count(open_, &type) != 0) {
    return user.place.mistake(fmt::format("an event cannot hold {} inside itself", type.name));
  }
  if (open_.size() == kMaxNesting) {
    return user.place.mistake(fmt::format("types nest at most {} deep", kMaxNesting));
  }
  TRY_ASSIGN(const Placement* placement, place(type, is_packed));
  return placement->whole;
}

}  // namespace penstock::idl
