#include "ctl/daemon/rules/schema_rules.h"

#include <optional>
#include <set>

#include "ctl/daemon/rules/sameness.h"

namespace penstock::ctl {
namespace {

/// Nothing if the schema is free to change.
std::optional<std::string> why_fixed(const KnownSchema& schema, const Inventory& inventory) {
  if (schema.is_built_in) return fmt::format("schema '{}' is built in", schema.name());
  for (const auto& [name, channel] : inventory.channels()) {
    if (channel.schema != schema.name()) continue;
    return fmt::format("schema '{}' is used by channel '{}'", schema.name(), name);
  }
  return {};
}

Result<> check_room(const KnownSchemas& put, const Inventory& inventory) {
  Inventory::ByName<KnownSchemaPtr> after = inventory.schemas();
  for (const KnownSchemaPtr& schema : put) after[schema->name()] = schema;
  if (after.size() > kMaxSchemas) {
    return fail("that would make {} schemas, and the limit is {}", after.size(), kMaxSchemas);
  }
  std::set<const std::string*> texts;
  std::size_t bytes = 0;
  for (const auto& [name, schema] : after) {
    if (texts.insert(schema->idl.get()).second) bytes += schema->idl->size();
  }
  if (bytes <= kMaxStoredIdl) return {};
  return fail("the schemas' IDL would take {} bytes, and the limit is {}", bytes, kMaxStoredIdl);
}

}  // namespace

Result<SchemaPlan> plan_schema_addition(const KnownSchemas& file, const Inventory& inventory) {
  SchemaPlan plan;
  for (const KnownSchemaPtr& offered : file) {
    const auto found = inventory.schemas().find(offered->name());
    const KnownSchema* held = found == inventory.schemas().end() ? nullptr : found->second.get();
    const auto fixed = held != nullptr ? why_fixed(*held, inventory) : std::nullopt;
    if (!fixed) {
      if (held == nullptr || *held->idl != *offered->idl) plan.schemas.push_back(offered);
    } else if (const Result<> same = check_same(held->declaration, offered->declaration); !same) {
      return fail("{}, so it cannot change: {}", *fixed, same.error().message);
    } else if (held->declaration.constants != offered->declaration.constants) {
      plan.warnings.push_back(*fixed + ", so its filters keep the constants that it came with");
    }
  }
  TRY(check_room(plan.schemas, inventory));
  return plan;
}

Result<> check_schema_removal(const KnownSchema& schema, const Inventory& inventory) {
  const std::optional<std::string> fixed = why_fixed(schema, inventory);
  return fixed ? fail("{}, so it cannot be removed", *fixed) : Result<>{};
}

}  // namespace penstock::ctl
