#include "schemas/idl/layout/layout.h"

#include <algorithm>

#include "schemas/idl/layout/bits.h"
#include "schemas/idl/layout/fields.h"
#include "schemas/idl/layout/placement.h"

namespace penstock::idl {
namespace {

using Kind = Type::Kind;

ndr::Type scalar(const Type& type) {
  ndr::Type result{.size = type.bytes != 0 ? type.bytes : type.size,
                   .decimals = type.decimals,
                   .tick = type.tick,
                   .zone = type.zone};
  switch (type.kind) {
    case Kind::kBoolean: result.kind = ndr::Kind::kBoolean; break;
    case Kind::kCharacter: result.kind = ndr::Kind::kText; break;
    case Kind::kSigned: result.kind = ndr::Kind::kSigned; break;
    case Kind::kUnsigned: result.kind = ndr::Kind::kUnsigned; break;
    case Kind::kFloat: result.kind = ndr::Kind::kFloat; break;
    default:
      result.kind = ndr::Kind::kEnum;
      result.name = type.name;
      result.enumerators = type.enumerators;
  }
  return result;
}

/// Turns placed types into those of a description.
class Describer {
 public:
  Describer(const Type& event, const Placer& placer) : event_{event}, placer_{placer} {
    description_.byte_order = event.traits->is_big_endian ? std::endian::big : std::endian::little;
    description_.pointer_size = kPointerSize;
  }

  Result<ndr::Description> run() {
    TRY(describe(event_, false));
    return std::move(description_);
  }

 private:
  /// A struct, bitset or union, with the packing that it has where it lies.
  struct Owner {
    const Type& type;
    bool is_packed;
  };

  Result<ndr::TypeId> describe(const Type& type, bool is_packed) {
    const std::pair key{&type, type.element != nullptr || type.is_record() ? is_packed : false};
    if (const auto known = ids_.find(key); known != ids_.end()) return known->second;
    TRY_ASSIGN(ndr::Type made, make(type, is_packed));
    TRY_ASSIGN(const ndr::TypeId id, add(std::move(made)));
    return ids_[key] = id;
  }

  /// Gives up early on what `Format::make` would refuse, before it takes much memory.
  Result<ndr::TypeId> add(ndr::Type type) {
    for (const ndr::Member& member : type.members) {
      fields_and_labels_ += 1 + (member.branch ? member.branch->labels.size() : 0);
    }
    enumerators_ += type.enumerators.size();
    if (fields_and_labels_ > ndr::kMaxExpandedSize || enumerators_ > 4 * kMaxNames) {
      return event_.place.mistake(
          fmt::format("this has more than {} fields and labels in all", ndr::kMaxExpandedSize));
    }
    return description_.add(std::move(type));
  }

  Result<ndr::Type> make(const Type& type, bool is_packed) {
    if (type.is_record()) return record({type, packs(type, is_packed)});
    if (type.kind == Kind::kString) {
      return ndr::Type{.kind = ndr::Kind::kString, .size = kPointerSize, .count = type.count};
    }
    if (type.element == nullptr) return scalar(type);
    if (type.is_text()) return ndr::Type{.kind = ndr::Kind::kText, .size = type.count};
    TRY_ASSIGN(const ndr::TypeId element, describe(*type.element, is_packed));
    if (type.kind == Kind::kArray) {
      return ndr::Type{.kind = ndr::Kind::kArray,
                       .size = type.count * description_.types[element].size,
                       .element = element,
                       .count = type.count};
    }
    return ndr::Type{.kind = ndr::Kind::kSequence,
                     .size = 2 * kPointerSize,
                     .element = element,
                     .count = type.count,
                     .length_offset = kPointerSize,
                     .length_size = sizeof(std::uint32_t)};
  }

  [[nodiscard]] Result<> check_byte_order(const Type& type) const {
    if (type.traits && type.traits->is_big_endian && !event_.traits->is_big_endian) {
      return event_.place.mistake(
          fmt::format("an event has one byte order, so this needs @big_endian like {}", type.name));
    }
    return {};
  }

  Result<ndr::Type> record(Owner owner) {
    const Type& type = owner.type;
    TRY(check_byte_order(type));
    ndr::Type result{.size = static_cast<std::uint32_t>(size_of(owner)), .name = type.name};
    for (const Type* base = type.base; base != nullptr; base = base->base) {
      result.bases.push_back(base->name);
    }
    TRY_ASSIGN(const std::vector<Field> fields, fields_of(type));
    for (const Field& field : fields) {
      TRY_ASSIGN(result.members.emplace_back(), member(owner, field));
    }
    return result;
  }

  Result<ndr::Member> member(Owner owner, const Field& field) {
    const Owner home = home_of(owner, field);
    TRY(check_byte_order(home.type));
    const std::uint64_t bit = first_bit(owner, field);
    ndr::Member result{
        .name = field.name, .offset = static_cast<std::uint32_t>(bit / 8), .branch = field.guard};
    if (field.member != nullptr && field.member->bit_count != 0) {
      TRY(make_bit_field(result, owner, field, bit));
      return result;
    }
    TRY_ASSIGN(result.type, describe(*field.type, home.is_packed));
    if (field.member == nullptr) return result;
    if (field.member->is_optional) {
      result.presence = result.offset + description_.types[result.type].size;
    }
    if (!field.member->sized_by.empty()) {
      Field length = field;
      length.member = home.type.find_member(field.member->sized_by);
      ndr::Type sequence = description_.types[result.type];
      sequence.size = kPointerSize;
      sequence.length_offset = static_cast<std::int32_t>(first_bit(owner, length) / 8 - bit / 8);
      sequence.length_size = static_cast<std::uint8_t>(scalar(*length.member->type).size);
      TRY_ASSIGN(result.type, add(std::move(sequence)));
    }
    return result;
  }

  /// A big-endian C compiler starts at an integer's top, but a bitset always starts at its bottom.
  Result<> make_bit_field(ndr::Member& result, Owner owner, const Field& field, std::uint64_t bit) {
    const unsigned count = field.member->bit_count;
    // A feed's message ends with its branch, so no byte beyond the bits' own is sure to be there.
    const bool may_end_early =
        home_of(owner, field).is_packed &&
        !std::ranges::all_of(owner.type.all_members(), &std::string::empty, &Member::chosen_by);
    const BitUnit unit = unit_of(bit, count, field.type->size, may_end_early ? 0 : size_of(owner));
    const bool from_top = event_.traits->is_big_endian && owner.type.kind != Kind::kBitset;
    ndr::Type integer = scalar(*field.type);
    integer.size = unit.size;
    TRY_ASSIGN(result.type, add(std::move(integer)));
    result.offset = unit.offset;
    result.bit_offset = from_top ? 8 * unit.size - unit.first_bit - count : unit.first_bit;
    result.bit_count = count;
    return {};
  }

  /// The struct in which the field was written.
  static Owner home_of(Owner owner, const Field& field) {
    if (field.branch == nullptr || field.member == nullptr) return owner;
    return {*field.branch->type, packs(*field.branch->type, owner.is_packed)};
  }

  [[nodiscard]] std::uint64_t first_bit(Owner owner, const Field& field) const {
    std::uint64_t bit = 0;
    if (field.choice != nullptr) bit += placed(owner).first_bits.at(field.choice);
    if (field.branch != nullptr && (field.choice == nullptr || field.choice->chosen_by.empty())) {
      const Type& choice = field.choice != nullptr ? *field.choice->type : owner.type;
      bit += 8 * placed({choice, owner.is_packed}).branches_offset;
    }
    if (field.member != nullptr) bit += placed(home_of(owner, field)).first_bits.at(field.member);
    return bit;
  }

  [[nodiscard]] const Placement& placed(Owner owner) const {
    return placer_.placed(owner.type, owner.is_packed);
  }
  [[nodiscard]] std::uint64_t size_of(Owner owner) const { return placed(owner).whole.size; }

  const Type& event_;
  const Placer& placer_;
  ndr::Description description_;
  std::map<std::pair<const Type*, bool>, ndr::TypeId> ids_;
  std::size_t fields_and_labels_ = 0;
  std::size_t enumerators_ = 0;
};

}  // namespace

Result<ndr::FormatPtr> lay_out(const Type& event) {
  Placer placer;
  TRY(placer.place(event, false));
  TRY_ASSIGN(ndr::Description description, Describer(event, placer).run());
  Result<ndr::FormatPtr> format = ndr::Format::make(std::move(description));
  if (!format) return event.place.mistake(format.error().message);
  return format;
}

}  // namespace penstock::idl
