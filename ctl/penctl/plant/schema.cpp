#include <nlohmann/json.hpp>

#include "ctl/penctl/browse.h"
#include "ctl/penctl/commands.h"
#include "ctl/penctl/notice.h"
#include "ctl/penctl/output.h"
#include "ctl/printable.h"
#include "plant/coding/codec.h"
#include "plant/plant.h"
#include "schemas/idl/idl.h"
#include "schemas/schema.h"

namespace penstock::penctl {
namespace {

const Collection kSchemas{.word = "schema", .key = "schemas"};

template <typename T>
ctl::Reader each_of(std::vector<T>* target) {
  return ctl::each_parsed(target, [](std::string_view text) -> Result<T> { return T{text}; });
}

/// Warns of each struct that cannot be a schema, and fails if none can. Only here are the places in
/// the user's own files known.
Result<std::vector<std::string>> usable_structs(const idl::Document& document) {
  std::vector<std::string> usable;
  const std::vector<std::string> all = document.structs();
  for (const std::string& name : all) {
    const auto schema = document.declare(name).and_then(schemas::make_schema);
    if (schema) {
      usable.push_back(name);
    } else if (usable.empty() && &name == &all.back()) {
      return Failure{schema.error()};
    } else {
      notify(fmt::format("warning: left out '{}': {}", name, schema.error().message));
    }
  }
  return usable;
}

class AddSchemas : public Command {
  Usage usage() override {
    return {.words = "schema add",
            .summary = "Add the structs of an IDL file as schemas, each under its scoped name",
            .flags = {{"FILE.idl", "", &file_, "The file", true},
                      {"-I", "DIR", each_of(&options_.include_folders),
                       "Also look here for included files"},
                      {"-D", "NAME[=VALUE]", each_of(&options_.defines), "Define a macro"}},
            .examples = {"penctl schema add market.idl",
                         "penctl schema add orders.idl -I /opt/idl -D WITH_AUDIT"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto document, idl::Document::read(file_, options_));
    for (const std::string& note : document.notes()) notify("note: " + note);
    TRY_ASSIGN(const std::vector<std::string> names, usable_structs(document));
    if (names.empty()) {
      notify(fmt::format("warning: {} has no struct, so nothing was added", file_));
    } else {
      TRY_ASSIGN(const auto api, context.api());
      const plant::IdlFile file{.text = document.text(), .schemas = names};
      TRY(api.post(kSchemas.path(), plant::encode(file)).map(print_warnings));
    }
    if (context.json) print_json(names);
    return {};
  }

  std::string file_;
  idl::Document::Options options_;
};

class ShowSchema : public Command {
  Usage usage() override {
    return {
        .words = "schema show",
        .summary = "Show the fields that filters can use, and the cases of a union that have each",
        .flags = {name_argument(name_, "The schema"),
                  {"--idl", "", &idl_, "Print its IDL text instead"}},
        .examples = {"penctl schema show itch50", "penctl schema show itch50 --idl"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto api, context.api());
    TRY_ASSIGN(const Json schema, api.get(kSchemas.path_of(name_)));
    if (context.json) {
      print_json(schema);
    } else if (idl_) {
      fmt::print("{}", ctl::printable_lines(schema.at("idl").get<std::string>()));
    } else {
      print_listing(schema.at("fields"),
                    {"name", "type", "size", "decimals", "optional", "values", "cases"});
    }
    return {};
  }

  std::string name_;
  bool idl_ = false;
};

}  // namespace

void add_schema_commands(Commands& commands) {
  commands.push_back(std::make_unique<AddSchemas>());
  commands.push_back(make_remove(kSchemas, "Remove a schema that no channel has"));
  commands.push_back(
      make_list(kSchemas, "List the schemas", {"name", "built_in", "framing", "keys", "follow"}));
  commands.push_back(std::make_unique<ShowSchema>());
}

}  // namespace penstock::penctl
