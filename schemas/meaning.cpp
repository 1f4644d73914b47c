#include "schemas/meaning.h"

#include <algorithm>
#include <array>
#include <utility>

namespace penstock::schemas {
namespace {

using idl::Annotation;

constexpr std::array<std::pair<std::string_view, Role>, 5> kRoles{{{"status", Role::kStatus},
                                                                   {"opens", Role::kOpens},
                                                                   {"reduces", Role::kReduces},
                                                                   {"closes", Role::kCloses},
                                                                   {"replaces", Role::kReplaces}}};

Result<FieldId> named_field(const Schema& schema, const Annotation& annotation,
                            std::string_view argument, idl::Source source) {
  if (const auto field = schema.find(annotation.argument(argument))) return *field;
  return source.mistake(annotation.range, fmt::format("@{} needs {} = FIELD, naming a field of {}",
                                                      annotation.name, argument, schema.name));
}

Result<Lookup> read_lookup(const Schema& schema, const Annotation& annotation, idl::Source source) {
  Lookup lookup;
  TRY_ASSIGN(lookup.field, named_field(schema, annotation, "field", source));
  TRY_ASSIGN(lookup.by, named_field(schema, annotation, "by", source));
  // Workers keep the values in a flat table of words.
  const Field& value = schema.fields[lookup.field];
  const Field& key = schema.fields[lookup.by];
  if (value.kind != Field::Kind::kText || value.size > 8 || key.kind != Field::Kind::kUnsigned ||
      key.size > 2 || !schema.layouts[schema.branch_count].has(lookup.by)) {
    return source.mistake(
        annotation.range,
        "a lookup finds up to 8 characters by a common, unsigned field of up to 16 bits");
  }
  return lookup;
}

Result<LifeCycle> read_life_cycle(const Schema& schema, const Annotation& annotation,
                                  idl::Source source) {
  LifeCycle cycle{.name = std::string{annotation.argument("name")}};
  TRY_ASSIGN(cycle.id, named_field(schema, annotation, "id", source));
  TRY_ASSIGN(cycle.quantity, named_field(schema, annotation, "quantity", source));
  TRY_ASSIGN(cycle.successor, named_field(schema, annotation, "successor", source));
  const auto is_unsigned = [&](FieldId id) {
    return schema.fields[id].kind == Field::Kind::kUnsigned;
  };
  if (cycle.name.empty() ||
      !std::ranges::all_of(std::array{cycle.id, cycle.quantity, cycle.successor}, is_unsigned)) {
    return source.mistake(annotation.range, "a life cycle needs a name, and unsigned fields");
  }
  return cycle;
}

bool can_play_its_role(const Layout& layout, const std::optional<LifeCycle>& cycle) {
  if (layout.role == Role::kStatus) return true;
  return cycle && layout.has(cycle->id) &&
         (layout.role == Role::kCloses || layout.has(cycle->quantity)) &&
         (layout.role != Role::kReplaces || layout.has(cycle->successor));
}

}  // namespace

Result<> add_meaning(Schema& schema, const idl::Type& type, idl::Source source) {
  if (const Annotation* annotation = idl::find(type.annotations, "lookup")) {
    TRY_ASSIGN(schema.lookup, read_lookup(schema, *annotation, source));
  }
  if (const Annotation* annotation = idl::find(type.annotations, "life_cycle")) {
    TRY_ASSIGN(schema.life_cycle, read_life_cycle(schema, *annotation, source));
  }
  for (Layout& layout : std::span{schema.layouts}.first(schema.branch_count)) {
    const idl::Member& branch = type.members.back().type->members[layout.index];
    for (const auto& [name, role] : kRoles) {
      const Annotation* annotation = idl::find(branch.annotations, name);
      if (annotation == nullptr) continue;
      layout.role = role;
      if (!can_play_its_role(layout, schema.life_cycle)) {
        return source.mistake(annotation->range,
                              fmt::format("@{} needs a @life_cycle, and its fields", name));
      }
    }
  }
  return {};
}

}  // namespace penstock::schemas
