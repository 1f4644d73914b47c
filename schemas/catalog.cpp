#include "schemas/catalog.h"

#include <fmt/format.h>

#include <array>
#include <vector>

namespace penstock::schemas {
namespace {

constexpr std::string_view kIexTops =
#include "iex_tops.idl.inc"
    ;
constexpr std::string_view kItch50 =
#include "itch50.idl.inc"
    ;
constexpr std::string_view kArray =
#include "array.idl.inc"
    ;
constexpr std::string_view kFile =
#include "file.idl.inc"
    ;

constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kTexts{
    {{"itch50", kItch50}, {"iex_tops", kIexTops}, {"array", kArray}, {"file", kFile}}};

Result<SchemaPtr> load(std::string_view name, std::string_view text) {
  TRY_ASSIGN(const auto document, idl::Document::parse(text, fmt::format("{}.idl", name)));
  TRY_ASSIGN(idl::Declaration declaration, document.declare(name));
  return make_schema(std::move(declaration));
}

std::vector<BuiltIn> load_built_ins() {
  std::vector<BuiltIn> all;
  for (const auto& [name, text] : kTexts) {
    if (const Result<SchemaPtr> schema = load(name, text)) all.push_back({**schema, text});
  }
  return all;
}

}  // namespace

std::span<const BuiltIn> built_ins() {
  static const std::vector<BuiltIn> kAll = load_built_ins();
  return kAll;
}

Result<const BuiltIn*> find_built_in(std::string_view name) {
  for (const BuiltIn& each : built_ins()) {
    if (each.schema.name == name) return &each;
  }
  std::vector<std::string_view> names;
  for (const auto& [known, text] : kTexts) {
    if (known == name) TRY(load(name, text));
    names.push_back(known);
  }
  return fail("there is no schema '{}'; the built-in schemas are: {}", name,
              fmt::join(names, ", "));
}

Result<SchemaPtr> open_schema(std::string_view name, std::string_view idl_text) {
  if (!idl_text.empty()) return load(name, idl_text);
  TRY_ASSIGN(const BuiltIn* built_in, find_built_in(name));
  return SchemaPtr{SchemaPtr{}, &built_in->schema};  // owns nothing
}

}  // namespace penstock::schemas
