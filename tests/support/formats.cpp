#include "tests/support/formats.h"

#include <algorithm>

#include "tests/support/must.h"

namespace penstock::ndr::shapes {
namespace {

std::uint32_t round_up(std::uint32_t size, std::uint32_t unit) {
  return (size + unit - 1) / unit * unit;
}

std::uint32_t index_of(const Type& owner, const std::string& name) {
  return std::ranges::find(owner.members, name, &Member::name) - owner.members.begin();
}

class Layout {
 public:
  explicit Layout(Abi abi) : description{abi.byte_order, abi.pointer_size}, abi_{abi} {}

  TypeId add(const Shape& shape) {
    Type type = shape.type;
    if (type.kind == Kind::kArray || type.kind == Kind::kSequence) {
      type.element = add(shape.parts[0].shape);
    }
    if (type.kind == Kind::kArray) type.size = type.count * description.types[type.element].size;
    if (type.kind == Kind::kString) type.size = abi_.pointer_size;
    if (type.kind == Kind::kSequence) {
      type.length_offset = abi_.pointer_size;
      type.size = round_up(abi_.pointer_size + type.length_size, alignment_of(shape));
    }
    if (type.kind == Kind::kStruct) add_members(shape, type);
    return description.add(std::move(type));
  }

  Description description;

 private:
  [[nodiscard]] std::uint32_t alignment_of(const Shape& shape) const {
    const Kind kind = shape.type.kind;
    std::uint32_t alignment = 1;
    if (kind == Kind::kString || kind == Kind::kSequence) {
      alignment = abi_.pointer_size;
    } else if (kind == Kind::kArray || kind == Kind::kStruct) {
      for (const Part& part : shape.parts)
        alignment = std::max(alignment, alignment_of(part.shape));
    } else if (kind != Kind::kText && std::has_single_bit(shape.type.size)) {
      alignment = shape.type.size;
    }
    return std::min(alignment, abi_.max_alignment);
  }

  void add_members(const Shape& shape, Type& owner) {
    std::uint32_t next = 0;
    std::uint32_t union_start = 0;
    for (const Part& part : shape.parts) {
      Member member = member_of(part, owner);
      const Member* last = owner.members.empty() ? nullptr : &owner.members.back();
      const bool is_in_step = last != nullptr && last->branch == member.branch;
      if (!is_in_step) {
        const bool is_same_union = last != nullptr && last->branch && member.branch &&
                                   last->branch->discriminator == member.branch->discriminator;
        if (!is_same_union) union_start = owner.size;
        next = union_start;
      }
      if (!is_in_step || !share_bytes(*last, member)) {
        member.offset = round_up(next, alignment_of(part.shape));
        if (!part.counted_by.empty())
          count_by(owner.members[index_of(owner, part.counted_by)], member);
        next = member.offset + description.types[member.type].size;
      }
      if (part.is_optional) member.presence = next++;
      owner.size = std::max(owner.size, next);
      owner.members.push_back(std::move(member));
    }
    owner.size = round_up(std::max(owner.size, 1U), alignment_of(shape));
  }

  Member member_of(const Part& part, const Type& owner) {
    Member member{.name = part.name, .type = add(part.shape), .bit_count = part.bits};
    if (!part.on.empty()) member.branch = {index_of(owner, part.on), part.labels, part.is_default};
    return member;
  }

  /// Puts a bit-field above the last one, if there is room.
  bool share_bytes(const Member& last, Member& member) const {
    const std::uint32_t size = description.types[member.type].size;
    const unsigned used = last.bit_offset + last.bit_count;
    if (last.bit_count == 0 || member.bit_count == 0) return false;
    if (description.types[last.type].size != size || used + member.bit_count > 8 * size)
      return false;
    member.offset = last.offset;
    member.bit_offset = used;
    return true;
  }

  void count_by(const Member& length, const Member& member) {
    Type& type = description.types[member.type];
    type.size = abi_.pointer_size;
    type.length_offset = static_cast<std::int32_t>(length.offset - member.offset);
    type.length_size = description.types[length.type].size;
  }

  Abi abi_;
};

}  // namespace

Shape boolean() { return {{.kind = Kind::kBoolean, .size = 1}}; }

Shape signed_int(std::uint32_t size, unsigned decimals) {
  return {{.kind = Kind::kSigned, .size = size, .decimals = decimals}};
}

Shape unsigned_int(std::uint32_t size, unsigned decimals) {
  return {{.kind = Kind::kUnsigned, .size = size, .decimals = decimals}};
}

Shape real(std::uint32_t size) { return {{.kind = Kind::kFloat, .size = size}}; }

Shape enumeration(std::vector<Enumerator> enumerators, std::uint32_t size) {
  return {{.kind = Kind::kEnum, .size = size, .enumerators = std::move(enumerators)}};
}

Shape text(std::uint32_t size) { return {{.kind = Kind::kText, .size = size}}; }

Shape string(std::uint32_t bound) { return {{.kind = Kind::kString, .count = bound}}; }

Shape array(Shape element, std::uint32_t count) {
  return {{.kind = Kind::kArray, .count = count}, {{"", std::move(element)}}};
}

Shape sequence(Shape element, std::uint32_t bound, std::uint8_t length_size) {
  return {{.kind = Kind::kSequence, .count = bound, .length_size = length_size},
          {{"", std::move(element)}}};
}

Shape record(std::vector<Part> members, std::string name) {
  return {{.kind = Kind::kStruct, .name = std::move(name)}, std::move(members)};
}

Description describe(const Shape& root, Abi abi) {
  Layout layout{abi};
  layout.add(root);
  return std::move(layout.description);
}

FormatPtr format_of(const Shape& root, Abi abi) { return must(Format::make(describe(root, abi))); }

}  // namespace penstock::ndr::shapes
