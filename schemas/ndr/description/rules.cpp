#include "schemas/ndr/description/rules.h"

#include <algorithm>
#include <set>

#include "schemas/ndr/description/pairing.h"
#include "schemas/ndr/description/traits.h"

namespace penstock::ndr {
namespace {

// Names reach terminals, JSON and generated code, so they hold nothing that needs escaping there.

bool is_identifier(std::string_view name) {
  const auto is_allowed = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
  };
  return !name.empty() && name.size() <= kMaxNameSize && std::ranges::all_of(name, is_allowed);
}

Result<> validate_title(std::string_view title) {
  const auto is_allowed = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (title.size() <= kMaxNameSize && std::ranges::all_of(title, is_allowed)) return {};
  return fail("the name of a type or zone is at most {} printable ASCII characters", kMaxNameSize);
}

Result<> validate_enumerators(const Type& type, unsigned bit_count) {
  const Range range = range_of(type, bit_count);
  for (const auto& [name, value] : type.enumerators) {
    if (!range.holds({value, value})) {
      return fail("{} is {}, which does not fit {}", name, value, spell(type, bit_count));
    }
  }
  return {};
}

Result<> validate_enum(const Type& type) {
  TRY(validate_title(type.name));
  std::set<std::string_view> names;
  for (const Enumerator& each : type.enumerators) {
    if (!is_identifier(each.name)) {
      return fail("an enumerator's name is 1 to {} letters, digits and underscores", kMaxNameSize);
    }
    if (!names.insert(each.name).second) return fail("two enumerators are named {}", each.name);
  }
  return validate_enumerators(type, 0);
}

Result<> validate_integral(const Type& type) {
  if (type.size > 8) return fail("an integer has 1 to 8 bytes, not {}", type.size);
  if (type.kind == Kind::kEnum) return validate_enum(type);
  if (type.decimals > kMaxDecimals) return fail("it has more than {} decimals", kMaxDecimals);
  if (type.tick < Duration{0}) return fail("its tick is negative");
  return validate_title(type.zone);
}

Result<> validate_bit_field(const Member& member, const Type& type) {
  if (!is_integral(type)) return fail("a bit-field must be an integer, an enum or a boolean");
  if (unsigned{member.bit_offset} + member.bit_count > 8 * type.size) {
    return fail("its bits do not lie in its {} bytes", type.size);
  }
  return {};
}

/// Bits of a struct that a member uses.
struct Claim {
  enum class Use : std::uint8_t { kOther, kWholeInteger, kLength };

  const Member* member;
  std::int64_t begin;
  std::int64_t end;
  Use use = Use::kOther;
};

/// A length may be a member too, and may serve several sequences.
bool may_share(const Claim& a, const Claim& b) {
  return a.begin == b.begin && a.end == b.end && std::min(a.use, b.use) != Claim::Use::kOther &&
         std::max(a.use, b.use) == Claim::Use::kLength;
}

class Validator {
 public:
  explicit Validator(const Description& description)
      : description_{description}, extents_(description.types.size()) {}

  Result<> run() {
    const auto count = static_cast<TypeId>(description_.types.size());
    return path_.blame(visit(count - 1, count, 1));
  }

 private:
  struct Extent {
    std::size_t height = 0;  ///< 0 until the type has been validated
    std::size_t expanded_size = 1;
  };

  Result<> visit(TypeId id, TypeId user, std::size_t depth) {
    if (id >= user) return fail("its type is not listed before the type that uses it");
    Extent& extent = extents_[id];
    if (depth + std::max<std::size_t>(extent.height, 1) - 1 > kMaxDepth) {
      return fail("types nest more than {} deep", kMaxDepth);
    }
    if (extent.height == 0) {
      extent.height = 1;
      TRY(validate_type(id, depth));
    }
    if (user == extents_.size()) return {};
    extents_[user].height = std::max(extents_[user].height, extent.height + 1);
    return expand(user, extent.expanded_size);
  }

  Result<> expand(TypeId id, std::size_t more) {
    extents_[id].expanded_size += more;
    if (extents_[id].expanded_size <= kMaxExpandedSize) return {};
    return fail("the type has more than {} fields and labels in all", kMaxExpandedSize);
  }

  Result<> validate_type(TypeId id, std::size_t depth) {
    const Type& type = description_.types[id];
    if (type.size == 0 || type.size > kMaxEventSize) {
      return fail("a type has 1 to {} bytes, not {}", kMaxEventSize, type.size);
    }
    if (is_pointer(type) && type.size < description_.pointer_size) {
      return fail("{} bytes are too few for a pointer", type.size);
    }
    switch (type.kind) {
      case Kind::kBoolean:
      case Kind::kSigned:
      case Kind::kUnsigned:
      case Kind::kEnum: return validate_integral(type);
      case Kind::kFloat:
        if (type.size == 4 || type.size == 8) return {};
        return fail("a float has 4 or 8 bytes, not {}", type.size);
      case Kind::kText:
      case Kind::kString: return {};
      case Kind::kArray:
      case Kind::kSequence:
        TRY(visit(type.element, id, depth + 1));
        return validate_repetition(type);
      case Kind::kStruct: return validate_struct(id, depth);
    }
    return fail("there is no kind of type numbered {}", static_cast<int>(type.kind));
  }

  [[nodiscard]] Result<> validate_repetition(const Type& type) const {
    const Type& element = description_.types[type.element];
    if (element.kind == Kind::kSequence &&
        (element.length_offset < description_.pointer_size ||
         std::int64_t{element.length_offset} + element.length_size > element.size)) {
      return fail("a sequence that is an element must hold its own length");
    }
    if (type.kind == Kind::kArray && std::uint64_t{type.count} * element.size != type.size) {
      return fail("{} elements of {} bytes do not make {}", type.count, element.size, type.size);
    }
    if (type.kind == Kind::kSequence && (type.length_size == 0 || type.length_size > 8)) {
      return fail("a sequence's length has 1 to 8 bytes, not {}", type.length_size);
    }
    return {};
  }

  Result<> validate_struct(TypeId id, std::size_t depth) {
    const Type& type = description_.types[id];
    TRY(validate_title(type.name));
    for (const std::string& base : type.bases) TRY(validate_title(base));
    const std::size_t most = std::min(kMaxMembers, kMaxMembersPerByte * type.size);
    if (type.members.size() > most) {
      return fail("a struct of {} bytes has at most {} members", type.size, most);
    }
    std::vector<Claim> claims;
    for (const Member& member : type.members) {
      if (!is_identifier(member.name)) {
        return fail("a member's name is 1 to {} letters, digits and underscores", kMaxNameSize);
      }
      path_.enter(member.name);
      TRY(visit(member.type, id, depth + 1));
      if (member.branch) TRY(expand(id, member.branch->labels.size()));
      TRY(validate_member(type, member));
      TRY(add_claims(type, member, claims));
      path_.leave();
    }
    return validate_discriminators(type);
  }

  /// A converter picks branches before it knows any length.
  [[nodiscard]] Result<> validate_discriminators(const Type& owner) const {
    std::set<std::int64_t> lengths;
    for (const Member& member : owner.members) {
      const Type& type = description_.types[member.type];
      if (type.kind == Kind::kSequence) lengths.insert(length_offset(member, type));
    }
    for (const Member& member : owner.members) {
      if (!member.branch) continue;
      const Member& discriminator = owner.members[member.branch->discriminator];
      if (discriminator.bit_count == 0 && lengths.contains(discriminator.offset)) {
        return fail("'{}' cannot be both a discriminator and a length", discriminator.name);
      }
    }
    return {};
  }

  [[nodiscard]] Result<> validate_member(const Type& owner, const Member& member) const {
    const Type& type = description_.types[member.type];
    if (std::uint64_t{member.offset} + type.size > owner.size) {
      return fail("{} bytes at offset {} do not lie in a struct of {}", type.size, member.offset,
                  owner.size);
    }
    if (member.bit_count != 0) {
      TRY(validate_bit_field(member, type));
      if (type.kind == Kind::kEnum) TRY(validate_enumerators(type, member.bit_count));
    }
    const std::span earlier{owner.members.data(), &member};
    if (member.branch) TRY(validate_branch(*member.branch, earlier));
    for (const Member& other : earlier) {
      if (other.name == member.name && !are_exclusive(other, member)) {
        return fail("another member has the same name");
      }
    }
    return {};
  }

  [[nodiscard]] Result<> validate_branch(const Branch& branch,
                                         std::span<const Member> earlier) const {
    if (branch.discriminator >= earlier.size()) return fail("its discriminator must come first");
    if (branch.labels.empty() && !branch.is_default) return fail("its branch has no label");
    const Member& discriminator = earlier[branch.discriminator];
    if (discriminator.branch || discriminator.presence) {
      return fail("its discriminator '{}' must always be there", discriminator.name);
    }
    const Type& type = description_.types[discriminator.type];
    if (!is_integral(type) && !is_character(type)) {
      return fail("its discriminator '{}' must be an integer, an enum, a boolean or a character",
                  discriminator.name);
    }
    return {};
  }

  Result<> add_claims(const Type& owner, const Member& member, std::vector<Claim>& claims) const {
    for (const Claim& claim : claims_of(member)) {
      if (claim.begin < 0 || claim.end > 8 * std::int64_t{owner.size}) {
        return fail("its length or presence flag does not lie in its struct");
      }
      for (const Claim& other : claims) {
        if (claim.begin >= other.end || other.begin >= claim.end) continue;
        if (may_share(claim, other) || are_exclusive(member, *other.member)) continue;
        return fail("it overlaps '{}'", other.member->name);
      }
      claims.push_back(claim);
    }
    return {};
  }

  [[nodiscard]] std::vector<Claim> claims_of(const Member& member) const {
    const Type& type = description_.types[member.type];
    std::vector<Claim> claims;
    const auto claim_bytes = [&](std::int64_t offset, std::int64_t size, Claim::Use use) {
      claims.push_back({&member, 8 * offset, 8 * (offset + size), use});
    };
    if (member.bit_count != 0) {
      const std::int64_t above = 8 * type.size - member.bit_offset - member.bit_count;
      const bool is_big = description_.byte_order == std::endian::big;
      const std::int64_t begin = 8 * member.offset + (is_big ? above : member.bit_offset);
      claims.push_back({&member, begin, begin + member.bit_count});
    } else {
      const bool can_count = is_integer(type) && !member.presence;
      claim_bytes(member.offset, is_pointer(type) ? description_.pointer_size : type.size,
                  can_count ? Claim::Use::kWholeInteger : Claim::Use::kOther);
    }
    if (type.kind == Kind::kSequence) {
      claim_bytes(length_offset(member, type), type.length_size, Claim::Use::kLength);
    }
    if (member.presence) claim_bytes(*member.presence, 1, Claim::Use::kOther);
    return claims;
  }

  const Description& description_;
  std::vector<Extent> extents_;
  FieldPath path_;
};

}  // namespace

Result<> validate(const Description& description) {
  if (description.pointer_size != 4 && description.pointer_size != 8) {
    return fail("a pointer has 4 or 8 bytes, not {}", description.pointer_size);
  }
  if (description.types.empty() || description.types.back().kind != Kind::kStruct) {
    return fail("an event must be a struct");
  }
  return Validator{description}.run();
}

}  // namespace penstock::ndr
