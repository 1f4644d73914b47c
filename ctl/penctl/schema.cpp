#include <nlohmann/json.hpp>

#include "ctl/penctl/browse.h"
#include "ctl/penctl/commands.h"
#include "ctl/penctl/output.h"
#include "ctl/printable.h"

namespace penstock::penctl {
namespace {

const Collection kSchemas{.word = "schema", .key = "schemas"};

class ShowSchema : public Command {
  Usage usage() override {
    return {.words = "schema show",
            .summary = "Show the fields that filters can use, and the messages that carry each",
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
      print_listing(schema.at("fields"), {"name", "type", "size", "decimals", "messages"});
    }
    return {};
  }

  std::string name_;
  bool idl_ = false;
};

}  // namespace

void add_schema_commands(Commands& commands) {
  commands.push_back(
      make_list(kSchemas, "List the schemas", {"name", "message_types", "key", "follow"}));
  commands.push_back(std::make_unique<ShowSchema>());
}

}  // namespace penstock::penctl
