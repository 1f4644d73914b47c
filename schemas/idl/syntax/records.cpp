// Structs, unions and bitsets.

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>

#include "schemas/idl/syntax/expression.h"
#include "schemas/idl/syntax/parser.h"
#include "schemas/idl/text/macros.h"

namespace penstock::idl {
namespace {

using Kind = Type::Kind;

constexpr std::array<std::pair<std::string_view, Role>, 5> kRoles{{{"status", Role::kStatus},
                                                                   {"opens", Role::kOpens},
                                                                   {"reduces", Role::kReduces},
                                                                   {"closes", Role::kCloses},
                                                                   {"replaces", Role::kReplaces}}};

/// Whether a comment such as `//@key` ends the line on which `gap` starts.
bool ends_line_with(std::string_view gap, std::string_view annotation) {
  const std::size_t mark = gap.substr(0, gap.find('\n')).find("//@");
  if (mark == std::string_view::npos) return false;
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return std::ranges::equal(first_piece(gap.substr(mark + 3)), annotation, {}, lower);
}

Result<> append(Type& owner, Member member) {
  if (!member.name.empty() && owner.find_member(member.name) != nullptr) {
    return member.place.mistake(fmt::format("'{}' appears twice", member.name));
  }
  std::size_t count = 0;
  for (const Type* each = &owner; each != nullptr; each = each->base) count += each->members.size();
  if (count == ndr::kMaxMembers) {
    return member.place.mistake(fmt::format("a type has at most {} members", ndr::kMaxMembers));
  }
  owner.members.push_back(std::move(member));
  return {};
}

Result<> check_references(const Type& owner, const Member& member) {
  if (!member.sized_by.empty()) {
    const Member* length = owner.find_member(member.sized_by);
    if (member.type->kind != Kind::kSequence || member.is_optional || length == nullptr ||
        !length->type->is_integer() || length->bit_count != 0 || length->is_optional) {
      return member.place.mistake(
          "@sized_by goes on a sequence, and names an integer of the same struct; "
          "neither can be optional");
    }
  }
  if (!member.chosen_by.empty()) {
    const std::vector<const Member*> all = owner.all_members();
    const auto self = std::ranges::find(all, &member);
    if (member.type->kind != Kind::kUnion || member.is_optional ||
        std::find(all.begin(), self, owner.find_member(member.chosen_by)) == self) {
      return member.place.mistake(
          "@switch goes on a union that is not optional, and names an earlier member");
    }
  }
  return {};
}

}  // namespace

Result<const Type*> Parser::constructed_type(Annotations& annotations) {
  if (cursor_.take_if("struct")) return record(Kind::kStruct, annotations);
  if (cursor_.take_if("union")) return record(Kind::kUnion, annotations);
  if (cursor_.take_if("bitset")) return record(Kind::kBitset, annotations);
  if (cursor_.take_if("enum")) return enumeration(annotations);
  if (cursor_.take_if("bitmask")) return bitmask(annotations);
  return nullptr;
}

Result<Type*> Parser::announce(const Name& name, Kind kind) {
  Type*& type = records_[scopes_.scoped(name.text)];
  if (type != nullptr && type->kind == kind && (!type->is_defined || cursor_.at(";"))) return type;
  type = add(
      {.kind = kind, .name = scopes_.scoped(name.text), .place = name.place, .is_defined = false});
  TRY(scopes_.declare(name, {.kind = Symbol::Kind::kType, .type = type}));
  return type;
}

Result<const Type*> Parser::record(Kind kind, Annotations& annotations) {
  TRY_ASSIGN(const Name name, cursor_.name("the type's name"));
  TRY(check_type_count());
  TRY_ASSIGN(Type * type, announce(name, kind));
  if (cursor_.at(";")) return type;
  type->place = name.place;
  if (kind != Kind::kUnion && cursor_.take_if(":")) TRY(base_of(*type));
  if (kind == Kind::kStruct) {
    TRY_ASSIGN(Type::Traits all, traits(type->base, annotations));
    type->traits = std::make_shared<const Type::Traits>(std::move(all));
  }
  TRY(scopes_.enter(name));
  TRY(body(*type));
  scopes_.leave();
  type->is_defined = true;
  tree_.definitions.push_back({Definition::Kind::kType, type->name, name.place, type});
  return type;
}

Result<> Parser::base_of(Type& type) {
  TRY_ASSIGN(const Name name, cursor_.scoped_name("the base's name"));
  TRY_ASSIGN(const Type* base, scopes_.type(name));
  if (base->kind != type.kind || !base->is_defined) {
    return name.place.mistake(fmt::format("a base must be a {} that has been defined",
                                          type.kind == Kind::kStruct ? "struct" : "bitset"));
  }
  std::size_t depth = 0;
  for (const Type* each = base; each != nullptr; each = each->base) ++depth;
  if (depth > kMaxNesting) {
    return name.place.mistake(fmt::format("a struct has at most {} bases", kMaxNesting));
  }
  if (type.kind == Kind::kBitset) {
    type.members = base->members;  // their holder may grow
  } else {
    type.base = base;
  }
  return {};
}

Result<Type::Traits> Parser::traits(const Type* base, Annotations& annotations) {
  Type::Traits traits = base != nullptr ? *base->traits : Type::Traits{};
  TRY_ASSIGN(const bool is_packed, annotations.use_flag("packed", scopes_));
  TRY_ASSIGN(const bool is_big_endian, annotations.use_flag("big_endian", scopes_));
  traits.is_packed |= is_packed;
  traits.is_big_endian |= is_big_endian;
  if (const Annotation* framing = annotations.use("framing")) {
    TRY_ASSIGN(traits.framing, framing->word());
  }
  if (const Annotation* given = annotations.use("lookup")) {
    Declaration::Lookup& lookup = traits.lookup.emplace();
    traits.lookup_place = given->place;
    TRY_ASSIGN(lookup.field, given->word("field"));
    TRY_ASSIGN(lookup.by, given->word("by"));
  }
  if (const Annotation* given = annotations.use("life_cycle")) {
    Declaration::LifeCycle& cycle = traits.life_cycle.emplace();
    traits.life_cycle_place = given->place;
    TRY_ASSIGN(cycle.name, given->word("name"));
    TRY_ASSIGN(cycle.id, given->word("id"));
    TRY_ASSIGN(cycle.quantity, given->word("quantity"));
    TRY_ASSIGN(cycle.successor, given->word("successor"));
  }
  return traits;
}

Result<> Parser::body(Type& type) {
  if (type.kind == Kind::kUnion) TRY(discriminator(type));
  TRY(cursor_.expect("{"));
  std::set<std::int64_t> labels;
  while (!cursor_.take_if("}")) {
    if (cursor_.at("#")) {
      TRY(key_pragma());
    } else if (type.kind == Kind::kStruct) {
      TRY(members(type));
    } else {
      TRY(type.kind == Kind::kUnion ? branch(type, labels) : bitfields(type));
    }
  }
  if (type.kind == Kind::kBitset) return widen_to_holder(type);
  if (type.kind == Kind::kUnion && type.members.empty()) {
    return type.place.mistake("a union needs a branch");
  }
  for (const Member& member : type.members) TRY(check_references(type, member));
  return {};
}

Result<> Parser::members(Type& owner) {
  Annotations annotations;
  TRY(annotations.read(cursor_));
  TRY_ASSIGN(const Type* type, annotated_type(annotations));
  const std::size_t first = owner.members.size();
  do {
    Member member{.type = type, .place = cursor_.place()};
    if (!cursor_.at(":")) {
      TRY_ASSIGN(member, declarator(type));
    }
    if (cursor_.take_if(":")) TRY(bit_width(member));
    TRY(append(owner, std::move(member)));
  } while (cursor_.take_if(","));
  TRY(cursor_.expect(";"));
  for (Member& member : std::span{owner.members}.subspan(first)) {
    TRY(member_annotations(member, annotations));
  }
  annotations.note_unused(tree_.notes);
  return {};
}

Result<> Parser::member_annotations(Member& member, Annotations& annotations) {
  TRY_ASSIGN(member.is_key, annotations.use_flag("key", scopes_));
  TRY_ASSIGN(member.is_optional, annotations.use_flag("optional", scopes_));
  member.is_key |= ends_line_with(cursor_.gap(), "key");
  member.is_optional |= ends_line_with(cursor_.gap(), "optional");
  if (member.is_optional && member.bit_count != 0) {
    return member.place.mistake("a bit-field cannot be optional");
  }
  if (const Annotation* length = annotations.use("sized_by")) {
    TRY_ASSIGN(member.sized_by, length->word());
  }
  if (const Annotation* chooser = annotations.use("switch")) {
    TRY_ASSIGN(member.chosen_by, chooser->word());
  }
  return {};
}

Result<> Parser::bit_width(Member& member) {
  const Type& type = *member.type;
  if (!type.is_integral() || type.bytes != 0) {
    return member.place.mistake("a bit-field is a whole integer, an enum or a boolean");
  }
  const std::int64_t most = type.kind == Kind::kBoolean ? 1 : 8 * type.size;
  TRY_ASSIGN(member.bit_count, read_integer(cursor_, scopes_, {"its width is", 1, most}));
  return {};
}

Result<> Parser::discriminator(Type& choice) {
  TRY(cursor_.expect("switch"));
  TRY(cursor_.expect("("));
  Annotations annotations;
  TRY(annotations.read(cursor_));
  const Cursor start = cursor_;
  TRY_ASSIGN(choice.discriminator, annotated_type(annotations));
  if (!choice.discriminator->is_integral() && choice.discriminator->kind != Kind::kCharacter) {
    return cursor_.since(start).mistake(
        "a discriminator is an integer, an enum, a boolean or a char");
  }
  annotations.note_unused(tree_.notes);
  return cursor_.expect(")");
}

Result<> Parser::branch(Type& choice, std::set<std::int64_t>& taken) {
  Annotations annotations;
  TRY(annotations.read(cursor_));
  std::vector<std::int64_t> labels;
  bool is_default = false;
  do {
    const Cursor start = cursor_;
    bool is_repeated = false;
    if (cursor_.take_if("default")) {
      is_default = true;
      is_repeated = std::ranges::any_of(choice.members, &Member::is_default);
    } else {
      TRY(cursor_.expect("case"));
      TRY_ASSIGN(const Constant label, read_constant(cursor_, scopes_, *choice.discriminator));
      labels.push_back(static_cast<std::int64_t>(label.integer));
      is_repeated = !taken.insert(labels.back()).second;
    }
    if (is_repeated) return cursor_.since(start).mistake("this case appears twice");
    TRY(cursor_.expect(":"));
  } while (cursor_.at("case") || cursor_.at("default"));

  TRY(annotations.read(cursor_));
  TRY_ASSIGN(const Type* type, annotated_type(annotations));
  TRY_ASSIGN(Member member, declarator(type));
  member.labels = std::move(labels);
  member.is_default = is_default;
  for (const auto& [name, role] : kRoles) {
    if (annotations.use(name) != nullptr) member.role = role;
  }
  annotations.note_unused(tree_.notes);
  TRY(append(choice, std::move(member)));
  return cursor_.expect(";");
}

Result<> Parser::bitfields(Type& bitset) {
  Annotations annotations;
  TRY(annotations.read(cursor_));
  annotations.note_unused(tree_.notes);
  Member member{.place = cursor_.place()};
  TRY(cursor_.expect("bitfield"));
  TRY(cursor_.expect("<"));
  TRY_ASSIGN(member.bit_count, read_integer(cursor_, scopes_, {"its width is", 1, 64, true}));
  if (cursor_.take_if(",")) {
    TRY_ASSIGN(member.type, type_reference());
    const bool is_flag = member.type->kind == Kind::kBoolean && member.bit_count == 1;
    if (!is_flag && !(member.type->is_integer() && member.bit_count <= 8 * member.type->size)) {
      return member.place.mistake("a bitfield's type is a boolean or an integer that holds it");
    }
  } else {
    member.type = add({.kind = member.bit_count == 1 ? Kind::kBoolean : Kind::kUnsigned});
  }
  TRY(cursor_.close_angle());
  if (cursor_.take_if(";")) return append(bitset, member);
  do {
    TRY_ASSIGN(const Name name, cursor_.name("the field's name"));
    member.name = name.text;
    member.place = name.place;
    TRY(append(bitset, member));
  } while (cursor_.take_if(","));
  return cursor_.expect(";");
}

/// All the fields lie in one integer, the smallest that holds them.
Result<> Parser::widen_to_holder(Type& bitset) {
  unsigned bits = 0;
  for (const Member& member : bitset.members) bits += member.bit_count;
  if (bits > 64 || std::ranges::all_of(bitset.members, &std::string::empty, &Member::name)) {
    return bitset.place.mistake("a bitset has at most 64 bits, and a field with a name");
  }
  bitset.size = std::bit_ceil((bits + 7) / 8);
  for (Member& member : bitset.members) {
    Type widened = *member.type;
    widened.size = bitset.size;
    widened.bytes = 0;
    member.type = add(std::move(widened));
  }
  return {};
}

}  // namespace penstock::idl
