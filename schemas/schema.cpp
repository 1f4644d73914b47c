#include "schemas/schema.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "schemas/meaning.h"
#include "schemas/ndr/description/traits.h"
#include "schemas/ndr/fit.h"

namespace penstock::schemas {
namespace {

using Types = std::vector<const ndr::Type*>;

bool differ_in_width_alone(const ndr::Type& a, const ndr::Type& b) {
  return a.kind == b.kind && a.decimals == b.decimals && a.tick == b.tick && a.zone == b.zone &&
         a.enumerators == b.enumerators;
}

/// Makes a field of each member and of each array's elements, whatever their number.
class FieldMaker {
 public:
  explicit FieldMaker(Schema& schema) : schema_{schema}, format_{*schema.format} {}

  /// `structs` are the types that `parent` has in its branches.
  Result<> add_members(FieldId parent, const Types& structs) {
    std::map<std::string_view, FieldId> named;
    std::map<FieldId, Types> types;
    for (const ndr::Type* each : structs) {
      for (const ndr::Member& member : each->members) {
        if (!named.contains(member.name)) named[member.name] = add_field(member.name, parent);
        const FieldId id = named[member.name];
        types[id].push_back(&format_.type(member.type));
        schema_.fields[id].is_always_there =
            !member.branch && !member.presence && structs.size() == 1 &&
            (parent == kNoField || schema_.fields[parent].is_always_there);
      }
    }
    if (parent == kNoField) schema_.top_field_count = named.size();
    for (const auto& [id, its_types] : types) TRY(describe(id, its_types));
    return {};
  }

 private:
  FieldId add_field(const std::string& name, FieldId parent) {
    const auto id = static_cast<FieldId>(schema_.fields.size());
    Field& field = schema_.fields.emplace_back(Field{.name = name, .parent = parent});
    if (parent != kNoField) {
      field.index_count = schema_.fields[parent].index_count + (name.empty() ? 1 : 0);
      schema_.fields[parent].parts.push_back(id);
    }
    return id;
  }

  Result<> describe(FieldId id, Types types) {
    Field& field = schema_.fields[id];
    field.type = types.front();
    field.kind = field.type->kind;
    field.decimals = field.type->decimals;
    field.tick = field.type->tick;
    for (const ndr::Type* type : types) {
      field.is_mixed = field.is_mixed || !differ_in_width_alone(*type, *field.type);
      field.varies_in_size = field.varies_in_size || type->size != field.type->size;
      field.size = std::max<std::size_t>(field.size, type->size);
      field.capacity = std::max(field.capacity, ndr::capacity_of(*type));
    }
    if (field.is_mixed) return {};
    if (field.kind == Field::Kind::kStruct) return add_members(id, types);
    if (field.has_elements()) {
      for (const ndr::Type*& type : types) type = &format_.type(type->element);
      return describe(add_field("", id), std::move(types));
    }
    if (field.type->zone.empty()) return {};
    Result<Zone> zone = Zone::load(field.type->zone);
    if (!zone) {
      return fail("{}: field '{}': {}", schema_.name, schema_.full_name(id), zone.error().message);
    }
    field.zone = std::move(*zone);
    return {};
  }

  Schema& schema_;
  const ndr::Format& format_;
};

}  // namespace

std::optional<FieldId> Schema::find(std::string_view member, FieldId parent) const {
  const auto is_it = [&](FieldId id) { return fields[id].name == member; };
  if (parent != kNoField) {
    const auto found = std::ranges::find_if(fields[parent].parts, is_it);
    return found == fields[parent].parts.end() ? std::nullopt : std::optional{*found};
  }
  for (FieldId id = 0; id < top_field_count; ++id) {
    if (is_it(id)) return id;
  }
  return std::nullopt;
}

std::vector<FieldId> Schema::members_of(FieldId field) const {
  if (field != kNoField) return fields[field].parts;
  std::vector<FieldId> members(top_field_count);
  std::iota(members.begin(), members.end(), 0);
  return members;
}

std::string Schema::full_name(FieldId field) const {
  const Field& about = fields[field];
  if (about.parent == kNoField) return about.name;
  return full_name(about.parent) + (about.name.empty() ? "[]" : "." + about.name);
}

std::string Schema::tags_of(const MessageType& type) const {
  if (fields[discriminator].kind != Field::Kind::kText) return type.name;
  return {type.labels.begin(), type.labels.end()};
}

Result<SchemaPtr> make_schema(idl::Declaration declaration) {
  Schema schema{.name = declaration.format->root().name,
                .format = declaration.format,
                .framing = std::move(declaration.framing),
                .keys = std::move(declaration.keys),
                .constants = std::move(declaration.constants)};
  TRY(FieldMaker{schema}.add_members(kNoField, {&schema.format->root()}));
  TRY(add_meaning(schema, declaration));
  schema.declared = std::make_shared<const Binding>(schema, schema.format, 0);
  TRY(check_roles(schema, declaration));
  return std::make_shared<const Schema>(std::move(schema));
}

Result<BindingPtr> bind(const Schema& schema, ndr::FormatPtr sender,
                        std::span<const BindingPtr> earlier) {
  if (text_of(sender->bytes()) == text_of(schema.format->bytes())) return schema.declared;
  TRY(ndr::fit({*sender, "the sender"}, {*schema.format, "the channel"}));
  std::set<std::size_t> taken;
  for (const BindingPtr& each : earlier) taken.insert(each->number);
  std::size_t number = 1;
  while (taken.contains(number)) ++number;
  return std::make_shared<const Binding>(schema, std::move(sender), number);
}

}  // namespace penstock::schemas
