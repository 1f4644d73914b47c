#include "schemas/catalog.h"

#include <fmt/format.h>

#include <array>
#include <vector>

namespace penstock::schemas {
namespace {

constexpr std::string_view kItch50 =
#include "itch50.idl.inc"
    ;

BuiltIn load_built_in(std::string_view name, std::string_view idl) {
  return {.schema = load(idl, fmt::format("{}.idl", name), name).value(), .idl = idl};
}

}  // namespace

std::span<const BuiltIn> built_ins() {
  static const std::array kAll{load_built_in("itch50", kItch50)};
  return kAll;
}

Result<const BuiltIn*> find_built_in(std::string_view name) {
  std::vector<std::string_view> names;
  for (const BuiltIn& each : built_ins()) {
    if (each.schema.name == name) return &each;
    names.emplace_back(each.schema.name);
  }
  return fail("there is no schema '{}'; the schemas are: {}", name, fmt::join(names, ", "));
}

}  // namespace penstock::schemas
