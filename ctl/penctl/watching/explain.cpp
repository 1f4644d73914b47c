#include "matcher/explain.h"

#include <nlohmann/json.hpp>

#include "ctl/penctl/browse.h"
#include "ctl/penctl/commands.h"
#include "ctl/penctl/feed/query.h"
#include "ctl/penctl/feed/schema_source.h"
#include "ctl/penctl/notice.h"
#include "ctl/penctl/output.h"
#include "ctl/printable.h"
#include "matcher/selection.h"

namespace penstock::penctl {
namespace {

using matcher::Explanation;

constexpr std::size_t kMaxTermsShown = 20;

Json to_json(const Explanation& explanation) {
  Json terms = Json::array();
  for (const auto& steps : explanation.terms) {
    Json& term = terms.emplace_back(Json::array());
    for (const auto& [method, test] : steps) term.push_back({{"method", method}, {"test", test}});
  }
  return {{"terms", std::move(terms)},
          {"rows", explanation.rows},
          {"operations", explanation.operations},
          {"state", explanation.state},
          {"warnings", explanation.warnings}};
}

void print_words(const Explanation& explanation) {
  const std::size_t terms = explanation.terms.size();
  std::vector<Row> rows;
  for (std::size_t i = 0; i < std::min(terms, kMaxTermsShown); ++i) {
    std::string label = terms == 1 ? "index" : fmt::format("term {}", i + 1);
    if (explanation.terms[i].empty()) rows.push_back({label, "none", "every event passes"});
    for (const auto& [method, test] : explanation.terms[i])
      rows.push_back({std::exchange(label, ""), method, test});
  }
  if (terms > kMaxTermsShown)
    rows.push_back({"...", "", fmt::format("and {} more", terms - kMaxTermsShown)});
  rows.push_back({"cost", "memory", counted(explanation.rows, "row") + " of the index"});
  if (explanation.operations != 0) {
    rows.push_back({"", "time",
                    counted(explanation.operations, "operation") +
                        " for each event that the index lets through"});
  }
  for (const std::string& kept : explanation.state) rows.push_back({"", "state", kept});
  print_table(rows);
  for (const std::string& warning : explanation.warnings)
    fmt::print("warning: {}\n", ctl::printable(warning));
}

class Explain : public Command {
  Usage usage() override {
    std::vector<Flag> flags{
        {"SUBSCRIPTION", "", &subscription_, "One that the appliance has"},
        {"--channel", "NAME", &channel_, "Or a filter on this channel", false, {"SUBSCRIPTION"}},
        {"--schema",
         "TYPE",
         &schema_.name,
         "Or on this schema, which needs no appliance",
         false,
         {"SUBSCRIPTION", "--channel"}}};
    schema_.add_flags(flags);
    query_.add_filter_flags(flags, {"SUBSCRIPTION"});
    return {
        .words = "explain",
        .summary = "Show how a filter is indexed and what it costs, and warn of likely mistakes",
        .flags = std::move(flags),
        .examples = {
            "penctl explain desk1",
            R"(penctl explain --schema itch50 --filter 'stock == "AAPL" && price * shares > 1e6')"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const schemas::SchemaPtr schema, load_schema(context));
    // Only adding it finds what is wrong with a regular expression.
    const matcher::Selection::Request request{query_.filter, query_.options()};
    if (const auto added = matcher::Selection{*schema, {}}.add({&request, 1}); !added)
      return Failure{added.error().error};
    TRY_ASSIGN(const Explanation explanation,
               matcher::explain(*schema, query_.filter, query_.options()));
    context.json ? print_json(to_json(explanation)) : print_words(explanation);
    return {};
  }

  /// Also takes a subscription's filter and options.
  Result<schemas::SchemaPtr> load_schema(const Context& context) {
    if (!schema_.name.empty()) return schema_.load();
    if (!subscription_ && !channel_)
      return fail("name a subscription, or give --filter with --channel or --schema");
    TRY_ASSIGN(const auto api, context.api());
    if (channel_) return fetch_channel_schema(api, *channel_);
    TRY_ASSIGN(const Json shown, api.get(kSubscriptions.path_of(subscription_.value_or(""))));
    query_ = {.filter = shown.at("filter"),
              .follow = shown.at("follow"),
              .include_status = shown.at("include_status")};
    return fetch_channel_schema(api, shown.at("channel").get<std::string>());
  }

  std::optional<std::string> subscription_;
  std::optional<std::string> channel_;
  SchemaChoice schema_;
  Query query_;
};

}  // namespace

void add_explain(Commands& commands) { commands.push_back(std::make_unique<Explain>()); }

}  // namespace penstock::penctl
