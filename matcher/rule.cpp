#include "matcher/rule.h"

#include <algorithm>

#include "matcher/language/parser.h"

namespace penstock::matcher {
namespace {

using schemas::FieldId;
using schemas::Layout;
using schemas::Role;
using schemas::Schema;

bool is_looked_up(const Schema& schema, FieldId field) {
  return schema.lookup && field == schema.lookup->field;
}

bool can_match(const Filter& filter, const Layout& layout) {
  const Schema& schema = *filter.schema;
  const Premise premise{.presence = [&](FieldId field) {
    if (layout.has(field)) return Presence::kPresent;
    return is_looked_up(schema, field) ? Presence::kVaries : Presence::kAbsent;
  }};
  return std::ranges::any_of(normalise(filter, premise), [&](const Term& term) {
    const Condition* type = term.find({schema.discriminator});
    return type == nullptr || std::ranges::any_of(layout.tags, [&](const char& tag) {
             return type->keys.contains(key_of_text({&tag, 1}));
           });
  });
}

Result<> check_follow(const Filter& filter, std::string_view name) {
  const Schema& schema = *filter.schema;
  if (!schema.life_cycle) return fail("{} has nothing to follow", schema.name);
  if (name != schema.life_cycle->name) {
    return fail("cannot follow '{}'; {} has '{}'", name, schema.name, schema.life_cycle->name);
  }
  std::string openers;
  for (const Layout& layout : schema.layouts) {
    if (layout.role != Role::kOpens) continue;
    if (can_match(filter, layout)) return {};
    openers += fmt::format("{}{}", openers.empty() ? "" : ", ", layout.tags);
  }
  return fail("--follow judges each {} at its add ({}), and no add can match this filter", name,
              openers);
}

std::vector<Term> status_terms(const Filter& filter, Presence looked_up) {
  return normalise(filter, {.sight = Sight::kIdentity, .presence = [&](FieldId field) {
                              return is_looked_up(*filter.schema, field) ? looked_up
                                                                         : Presence::kPresent;
                            }});
}

/// Stops going deeper once past the limit.
void count_steps(const Filter& filter, NodeId node, std::size_t& steps) {
  if (++steps > kMaxResidualSteps) return;
  for (const NodeId operand : filter.nodes[node].operands) count_steps(filter, operand, steps);
}

std::size_t residual_steps(const Filter& filter, const std::vector<Term>& terms) {
  std::size_t steps = 0;
  for (const Term& term : terms) {
    for (const Residual residual : term.residuals) count_steps(filter, residual.node, steps);
  }
  return steps;
}

}  // namespace

Result<Rule> compile(const Schema& schema, std::string_view filter, RuleOptions options) {
  Rule rule;
  TRY_ASSIGN(rule.filter, parse(schema, filter));
  if (!options.follow.empty()) TRY(check_follow(rule.filter, options.follow));

  auto& [every_event, resolved_status, unresolved_status] = rule.terms;
  every_event = normalise(rule.filter, {});
  if (options.include_status) {
    resolved_status = status_terms(rule.filter, Presence::kPresent);
    unresolved_status = status_terms(rule.filter, Presence::kAbsent);
  }

  std::size_t steps = 0;
  for (const auto& terms : rule.terms) steps = std::max(steps, residual_steps(rule.filter, terms));
  if (steps > kMaxResidualSteps) {
    return fail(
        "the filter is too costly: what cannot be indexed takes over {} operations for an event; "
        "split it into several subscriptions to the same destination",
        kMaxResidualSteps);
  }
  if (steps == 0) rule.filter = {.schema = &schema};
  return rule;
}

}  // namespace penstock::matcher
