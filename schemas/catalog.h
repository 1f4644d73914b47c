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

/// The schemas that come with Penstock. They live as long as the process.
std::span<const BuiltIn> built_ins();

/// The error names the schemas that there are.
Result<const BuiltIn*> find_built_in(std::string_view name);

}  // namespace penstock::schemas
