#include "ctl/daemon/inventory/catalog.h"

#include "schemas/catalog.h"

namespace penstock::ctl {
namespace {

/// Fills in what `known` lacks.
Result<KnownSchemaPtr> learn(KnownSchema known, const idl::Document& document,
                             std::string_view name) {
  TRY_ASSIGN(known.declaration, document.declare(name));
  TRY_ASSIGN(known.schema, schemas::make_schema(known.declaration));
  if (!known.declaration.framing.empty()) {
    TRY_ASSIGN(known.framing, plant::parse_framing(known.declaration.framing));
  }
  return std::make_shared<const KnownSchema>(std::move(known));
}

KnownSchemas load_built_ins() {
  KnownSchemas all;
  for (const schemas::BuiltIn& each : schemas::built_ins()) {
    const std::string& name = each.schema.name;
    const KnownSchema known{.idl = std::make_shared<std::string>(each.idl), .is_built_in = true};
    all.push_back(learn(known, idl::Document::parse(each.idl, name).value(), name).value());
  }
  return all;
}

}  // namespace

const KnownSchemas& built_in_schemas() {
  static const KnownSchemas kAll = load_built_ins();
  return kAll;
}

Result<KnownSchemas> read_schemas(std::string text, std::vector<std::string> names) {
  if (text.size() > kMaxIdlSize) {
    return fail("the IDL has {} bytes with what it includes, and the limit is {}", text.size(),
                kMaxIdlSize);
  }
  TRY_ASSIGN(const auto document, idl::Document::parse(text, "idl"));
  if (names.empty()) names = document.structs();
  if (names.size() > kMaxSchemas) {
    return fail("the IDL has {} structs, and the limit is {} schemas", names.size(), kMaxSchemas);
  }
  const KnownSchema known{.idl = std::make_shared<std::string>(std::move(text))};
  KnownSchemas all;
  for (const std::string& name : names) {
    TRY_ASSIGN(all.emplace_back(), learn(known, document, name));
  }
  return all;
}

}  // namespace penstock::ctl
