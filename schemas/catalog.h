#pragma once

#include <span>
#include <string_view>

#include "base/result.h"
#include "schemas/schema.h"

namespace penstock::schemas {

struct BuiltIn {
  Schema schema;
  std::string_view idl;
};

/// The schemas that come with Penstock, but for any whose time zone this host lacks. They live as
/// long as the process.
std::span<const BuiltIn> built_ins();

/// The error names the schemas that there are.
Result<const BuiltIn*> find_built_in(std::string_view name);

/// The struct `name` of an IDL text that includes no file, or a built-in if the text is empty.
Result<SchemaPtr> open_schema(std::string_view name, std::string_view idl_text);

}  // namespace penstock::schemas
