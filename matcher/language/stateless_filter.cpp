#include "matcher/language/stateless_filter.h"

#include <algorithm>

#include "matcher/language/evaluator.h"
#include "matcher/language/parser.h"

namespace penstock::matcher {
namespace {

struct NoSurroundings final : Surroundings {
  [[nodiscard]] std::optional<Key> recalled(RecallId /*recall*/) const override { return {}; }
  [[nodiscard]] bool matches(std::size_t /*regex*/, std::string_view /*text*/) const override {
    return false;
  }
};

}  // namespace

Result<StatelessFilter> StatelessFilter::make(const schemas::Schema& schema,
                                              std::string_view text) {
  TRY_ASSIGN(Filter filter, parse(schema, text));
  if (!filter.recalls.empty()) return fail("the filter looks back at earlier events");
  if (!filter.regexes.empty()) return fail("the filter has a regular expression");
  const auto is_looked_up = [&](const Node& node) {
    return node.reads() && schema.is_looked_up(node.path.field);
  };
  if (std::ranges::any_of(filter.nodes, is_looked_up)) {
    return fail("the filter reads '{}', which is looked up in earlier events",
                schema.fields[schema.lookup->field].name);
  }
  return StatelessFilter{std::move(filter)};
}

bool StatelessFilter::passes(const schemas::Event& event) const {
  return evaluate(filter_, filter_.root, event, NoSurroundings{}) == Truth::kTrue;
}

}  // namespace penstock::matcher
