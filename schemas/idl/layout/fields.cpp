#include "schemas/idl/layout/fields.h"

#include <algorithm>
#include <map>
#include <set>

namespace penstock::idl {
namespace {

using Kind = Type::Kind;
using Fields = std::vector<Field>;

/// Branches share a field by name. Its width may differ between them, but not its meaning.
bool mean_the_same(const Type& a, const Type& b) {
  if (a.is_text() && b.is_text()) return true;
  if (a.kind != b.kind) return false;
  if (a.element != nullptr) return a.count == b.count && mean_the_same(*a.element, *b.element);
  if (a.is_record() || a.kind == Kind::kEnum) return &a == &b;
  return a.decimals == b.decimals && a.tick == b.tick && a.zone == b.zone;
}

/// A format has no branch within a branch, so a struct with a union of its own stays whole.
bool is_spread(const Member& branch) {
  return branch.type->kind == Kind::kStruct &&
         std::ranges::none_of(branch.type->all_members(),
                              [](const Member* each) { return each->type->kind == Kind::kUnion; });
}

ndr::Branch guard_of(const Type& choice, const Member& branch, std::size_t discriminator) {
  ndr::Branch guard{static_cast<std::uint32_t>(discriminator), branch.labels, branch.is_default};
  if (!branch.is_default) return guard;
  guard.labels.clear();
  for (const Member& other : choice.members) {
    if (&other == &branch) continue;
    guard.labels.insert(guard.labels.end(), other.labels.begin(), other.labels.end());
  }
  return guard;
}

Failure too_many(Place place) {
  return place.mistake(fmt::format("a struct has at most {} fields and {} labels, with its unions'",
                                   ndr::kMaxMembers, ndr::kMaxExpandedSize));
}

Result<Fields> branch_fields(const Member& choice, std::size_t discriminator) {
  Fields fields;
  std::size_t labels = 0;
  for (const Member& branch : choice.type->members) {
    const ndr::Branch guard = guard_of(*choice.type, branch, discriminator);
    for (const Member* each :
         is_spread(branch) ? branch.type->all_members() : std::vector{&branch}) {
      if (each->name.empty()) continue;
      labels += guard.labels.size();
      if (fields.size() == ndr::kMaxMembers || labels > ndr::kMaxExpandedSize) {
        return too_many(choice.place);
      }
      fields.push_back(
          {each->name, each->type, &choice, &branch, each == &branch ? nullptr : each, guard});
    }
  }
  return fields;
}

class Flattener {
 public:
  /// A base's unions are flattened as in the base, whatever is derived from it.
  Result<> add_members_of(const Type& type) {
    if (type.base != nullptr) TRY(add_members_of(*type.base));
    for (const Member& member : type.members) {
      if (member.name.empty() || !member.chosen_by.empty()) continue;
      if (names_.insert(member.name).second) continue;
      return member.place.mistake(fmt::format("'{}' is in a union of the base too", member.name));
    }
    for (const Member& member : type.members) {
      if (!member.name.empty()) TRY(add(member));
      if (fields_.size() > ndr::kMaxMembers) return too_many(member.place);
    }
    return {};
  }

  Fields take() { return std::move(fields_); }

 private:
  Result<> add(const Member& member) {
    if (!member.chosen_by.empty()) return add_switched(member);
    if (member.type->kind == Kind::kUnion && !member.is_optional) {
      const Result<Fields> branches = branch_fields(member, fields_.size());
      if (branches && !first_clash(*branches)) {
        fields_.push_back({member.name, member.type->discriminator, &member});
        append(*branches);
        return {};
      }
    }
    fields_.push_back({.name = member.name, .type = member.type, .member = &member});
    return {};
  }

  Result<> add_switched(const Member& member) {
    const auto tag = std::ranges::find(fields_, member.chosen_by, &Field::name);
    const Type& wanted = *member.type->discriminator;
    if (tag == fields_.end() || tag->choice != nullptr || tag->type->kind != wanted.kind ||
        !mean_the_same(*tag->type, wanted)) {
      return member.place.mistake(
          fmt::format("'{}' lacks the type of this union's discriminator", member.chosen_by));
    }
    TRY_ASSIGN(const Fields branches, branch_fields(member, tag - fields_.begin()));
    if (const auto clash = first_clash(branches)) {
      const auto& [field, fault] = *clash;
      return (field->member != nullptr ? field->member : field->branch)
          ->place.mistake(fmt::format("'{}' {}", field->name, fault));
    }
    append(branches);
    return {};
  }

  [[nodiscard]] std::optional<std::pair<const Field*, std::string_view>> first_clash(
      const Fields& branches) const {
    std::map<std::string_view, const Type*> types;
    for (const Field& field : branches) {
      if (names_.contains(field.name)) return {{&field, "appears twice"}};
      const Type* first = types.emplace(field.name, field.type).first->second;
      if (!mean_the_same(*first, *field.type)) return {{&field, "has another type elsewhere"}};
    }
    return std::nullopt;
  }

  void append(const Fields& branches) {
    for (const Field& field : branches) {
      names_.insert(field.name);
      fields_.push_back(field);
    }
  }

  std::set<std::string> names_;
  Fields fields_;
};

}  // namespace

Result<Fields> fields_of(const Type& record) {
  if (record.kind != Kind::kUnion) {
    Flattener flattener;
    TRY(flattener.add_members_of(record));
    return flattener.take();
  }
  Fields fields{{std::string{kDiscriminatorName}, record.discriminator}};
  for (const Member& branch : record.members) {
    fields.push_back(
        {branch.name, branch.type, nullptr, &branch, nullptr, guard_of(record, branch, 0)});
  }
  return fields;
}

}  // namespace penstock::idl
