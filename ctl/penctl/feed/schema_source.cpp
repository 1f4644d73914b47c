#include "ctl/penctl/feed/schema_source.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "client/appliance.h"
#include "ctl/penctl/notice.h"
#include "schemas/catalog.h"

namespace penstock::penctl {

void SchemaChoice::add_flags(std::vector<ctl::Flag>& flags) {
  flags.insert(flags.end(),
               {{"--idl", "FILE", &file, "The IDL file that declares it, unless it is built in"},
                {"-I", "DIR", ctl::each_parsed(&options.include_folders, ctl::as_given),
                 "Look for included IDL files here too"},
                {"-D", "NAME[=VALUE]", ctl::each_parsed(&options.defines, ctl::as_given),
                 "Define a macro for the IDL file"}});
}

Result<schemas::SchemaPtr> SchemaChoice::load() const {
  return load_with({}).map([](const auto& both) { return both.front(); });
}

Result<std::array<schemas::SchemaPtr, 2>> SchemaChoice::load_with(
    const std::optional<std::string>& second) const {
  std::optional<idl::Document> document;
  if (file) {
    TRY_ASSIGN(document, idl::Document::read(*file, options));
    for (const std::string& note : document->notes()) notify("note: " + note);
  }
  const auto open = [&](const std::string& wanted) -> Result<schemas::SchemaPtr> {
    Result<schemas::SchemaPtr> built_in = schemas::open_schema(wanted, "");
    if (!document) {
      return built_in ? built_in
                      : fail("{}; --idl names the file of any other", built_in.error().message);
    }
    if (second && built_in && std::ranges::count(document->structs(), wanted) == 0) return built_in;
    return document->declare(wanted).and_then(schemas::make_schema);
  };
  std::array<schemas::SchemaPtr, 2> both;
  TRY_ASSIGN(both[0], open(name));
  if (second) {
    TRY_ASSIGN(both[1], open(*second));
  }
  return both;
}

Result<schemas::SchemaPtr> fetch_schema(const client::ApiClient& api, std::string_view name) {
  if (name.empty()) return fail("the schema's name is empty");
  TRY_ASSIGN(schemas::SchemaPtr schema, client::Appliance{api}.whole_schema(name));
  return schema;
}

Result<schemas::SchemaPtr> fetch_channel_schema(const client::ApiClient& api,
                                                std::string_view channel) {
  if (channel.empty()) return fail("the channel's name is empty");
  TRY_ASSIGN(const client::Json shown, api.get(client::item_path("/v1/channels", channel)));
  return fetch_schema(api, shown.at("schema").get<std::string>());
}

std::optional<plant::Framing> feed_framing_of(const schemas::Schema& schema) {
  const auto framing = plant::parse_framing(schema.framing).value_or(plant::Framing::kNative);
  return framing == plant::Framing::kNative ? std::nullopt : std::optional{framing};
}

ndr::Conventions conventions_of(const schemas::Schema& schema) {
  return {.is_feed = feed_framing_of(schema).has_value(),
          .looked_up = schema.lookup ? schema.fields[schema.lookup->field].name : ""};
}

}  // namespace penstock::penctl
