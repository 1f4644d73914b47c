#include "schemas/meaning.h"

#include <algorithm>

namespace penstock::schemas {
namespace {

using idl::Declaration;

void mark_key(Schema& schema, FieldId field) {
  schema.fields[field].is_key = true;
  for (const FieldId part : schema.fields[field].parts) mark_key(schema, part);
}

Result<> add_key(Schema& schema, std::string_view path) {
  FieldId field = kNoField;
  for (std::size_t begin = 0, end = 0; end != std::string_view::npos; begin = end + 1) {
    end = path.find('.', begin);
    const std::optional<FieldId> member = schema.find(path.substr(begin, end - begin), field);
    if (!member) return fail("{} has no field '{}' to be its key", schema.name, path);
    field = *member;
  }
  mark_key(schema, field);
  return {};
}

void add_message_types(Schema& schema, const Declaration& declaration) {
  const std::vector<ndr::Member>& members = schema.format->root().members;
  const ndr::Branch* fallback = nullptr;
  for (const ndr::Member& member : members) {
    if (!member.branch) continue;
    if (members[member.branch->discriminator].name != declaration.discriminator) continue;
    schema.discriminator = schema.find(declaration.discriminator).value();
    if (member.branch->is_default) fallback = &*member.branch;
  }
  if (schema.discriminator == kNoField) return;
  for (MessageType type : declaration.message_types) {
    std::ranges::sort(type.labels);
    if (type.labels.empty() || (fallback != nullptr && ndr::chooses(*fallback, type.labels[0]))) {
      schema.default_role = type.role;
    }
    if (!type.labels.empty()) schema.message_types.push_back(std::move(type));
  }
}

/// In the order in which they are written, at any depth.
FieldId first_time(const Schema& schema, FieldId parent) {
  for (const FieldId id : schema.members_of(parent)) {
    const Field& field = schema.fields[id];
    if (field.index_count != 0 || field.is_mixed) continue;
    const FieldId found = field.tick != Duration::zero() ? id : first_time(schema, id);
    if (found != kNoField) return found;
  }
  return kNoField;
}

/// Finds the fields that one annotation names.
struct Annotation {
  const Schema& schema;
  std::string_view name;
  std::string_view place;

  [[nodiscard]] Result<FieldId> field(std::string_view argument, std::string_view value) const {
    if (const std::optional<FieldId> id = schema.find(value)) return *id;
    return fail("{}: @{} needs {} = FIELD, naming a field of {}", place, name, argument,
                schema.name);
  }

  [[nodiscard]] bool is(FieldId id, Field::Kind kind, std::size_t most_bytes) const {
    const Field& about = schema.fields[id];
    return !about.is_mixed && about.kind == kind && about.size <= most_bytes;
  }
};

Result<Lookup> read_lookup(const Schema& schema, const Declaration::Lookup& stated) {
  const Annotation annotation{schema, "lookup", stated.place};
  Lookup lookup;
  TRY_ASSIGN(lookup.field, annotation.field("field", stated.field));
  TRY_ASSIGN(lookup.by, annotation.field("by", stated.by));
  // Workers keep the values in a flat table of words.
  if (!annotation.is(lookup.field, Field::Kind::kText, 8) ||
      !annotation.is(lookup.by, Field::Kind::kUnsigned, 2) ||
      !schema.fields[lookup.by].is_always_there) {
    return fail(
        "{}: a lookup finds up to 8 characters by a common, unsigned field of up to 16 bits",
        stated.place);
  }
  return lookup;
}

Result<LifeCycle> read_life_cycle(const Schema& schema, const Declaration::LifeCycle& stated) {
  const Annotation annotation{schema, "life_cycle", stated.place};
  LifeCycle cycle{.name = stated.name};
  TRY_ASSIGN(cycle.id, annotation.field("id", stated.id));
  TRY_ASSIGN(cycle.quantity, annotation.field("quantity", stated.quantity));
  TRY_ASSIGN(cycle.successor, annotation.field("successor", stated.successor));
  for (const FieldId id : {cycle.id, cycle.quantity, cycle.successor}) {
    if (cycle.name.empty() || !annotation.is(id, Field::Kind::kUnsigned, 8)) {
      return fail("{}: a life cycle needs a name, and unsigned fields", stated.place);
    }
  }
  return cycle;
}

bool can_play_its_role(const Layout& layout, const std::optional<LifeCycle>& cycle) {
  if (layout.role == Role::kPlain || layout.role == Role::kStatus) return true;
  const auto has = [&](FieldId field) { return layout.presence(field) == Presence::kPresent; };
  return cycle && has(cycle->id) && (layout.role == Role::kCloses || has(cycle->quantity)) &&
         (layout.role != Role::kReplaces || has(cycle->successor));
}

}  // namespace

Result<> add_meaning(Schema& schema, const Declaration& declaration) {
  for (const std::string& key : schema.keys) TRY(add_key(schema, key));
  add_message_types(schema, declaration);
  schema.time = first_time(schema, kNoField);
  if (declaration.lookup) {
    TRY_ASSIGN(schema.lookup, read_lookup(schema, *declaration.lookup));
  }
  if (declaration.life_cycle) {
    TRY_ASSIGN(schema.life_cycle, read_life_cycle(schema, *declaration.life_cycle));
  }
  return {};
}

Result<> check_roles(const Schema& schema, const Declaration& declaration) {
  for (const Layout& layout : schema.declared->layouts) {
    if (can_play_its_role(layout, schema.life_cycle)) continue;
    const auto is_default = [](const MessageType& each) { return each.labels.empty(); };
    const auto fallback = std::ranges::find_if(declaration.message_types, is_default);
    const bool is_listed = layout.index < schema.message_types.size();
    const MessageType type = is_listed ? schema.message_types[layout.index]
                             : fallback != declaration.message_types.end()
                                 ? *fallback
                                 : MessageType{.name = "default", .place = schema.name};
    return fail("{}: the role of '{}' needs a @life_cycle, whose fields it must always have",
                type.place, type.name);
  }
  return {};
}

}  // namespace penstock::schemas
