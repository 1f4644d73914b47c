#include "matcher/rule.h"

#include <algorithm>

#include "matcher/language/parser.h"

namespace penstock::matcher {
namespace {

using schemas::FieldId;
using schemas::Layout;
using schemas::Presence;
using schemas::Role;
using schemas::Schema;

Key key_of_label(const schemas::Field& discriminator, std::int64_t label) {
  if (discriminator.kind != schemas::Field::Kind::kText)
    return key_of_integer(discriminator, label);
  const auto letter = static_cast<char>(label);
  return key_of_text(schemas::without_padding({&letter, 1}));
}

Result<> check_follow(const Filter& filter, std::string_view name) {
  const Schema& schema = *filter.schema;
  if (!schema.life_cycle) return fail("{} has nothing to follow", schema.name);
  if (name != schema.life_cycle->name) {
    return fail("cannot follow '{}'; {} has '{}'", name, schema.name, schema.life_cycle->name);
  }
  std::string openers;
  for (const Layout& layout : schema.declared->layouts) {
    if (layout.role != Role::kOpens) continue;
    if (can_match(filter, layout)) return {};
    openers += fmt::format("{}{}", openers.empty() ? "" : ", ", name_of(schema, layout));
  }
  return fail("--follow judges each {} at its add ({}), and no add can match this filter", name,
              openers);
}

std::vector<Term> status_terms(const Filter& filter, Presence looked_up) {
  const Schema& schema = *filter.schema;
  const auto presence = [&](FieldId field) {
    if (schema.is_looked_up(field)) return looked_up;
    return schema.fields[field].is_always_there ? Presence::kPresent : Presence::kVaries;
  };
  return normalise(filter, {.sight = Sight::kIdentity, .presence = presence});
}

/// Stops going deeper once past the limit.
void count_steps(const Filter& filter, NodeId node, std::size_t& steps) {
  if (++steps > kMaxResidualSteps) return;
  for (const NodeId operand : filter.nodes[node].operands) count_steps(filter, operand, steps);
}

}  // namespace

std::size_t residual_steps(const Filter& filter, std::span<const Term> terms) {
  std::size_t steps = 0;
  for (const Term& term : terms) {
    for (const Residual residual : term.residuals) count_steps(filter, residual.node, steps);
  }
  return steps;
}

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
  for (const Recall& recall : rule.filter.recalls) {
    if (recall.kind == Recall::Kind::kCount) count_steps(rule.filter, recall.condition, steps);
  }
  if (steps > kMaxResidualSteps) {
    return fail(
        "the filter is too costly: what cannot be indexed takes over {} operations for an event; "
        "split it into several subscriptions to the same destination",
        kMaxResidualSteps);
  }
  if (steps == 0 && rule.filter.recalls.empty()) {
    rule.filter = {.schema = &schema, .words = std::move(rule.filter.words)};
  }
  return rule;
}

bool can_match(const Filter& filter, const Layout& layout) {
  const Schema& schema = *filter.schema;
  const Premise premise{.presence =
                            [&](FieldId field) {
                              const Presence presence = layout.presence(field);
                              if (presence == Presence::kAbsent && !schema.is_looked_up(field))
                                return presence;
                              const bool is_sure = presence == Presence::kPresent &&
                                                   schema.fields[field].index_count == 0;
                              return is_sure ? presence : Presence::kVaries;
                            },
                        .may_have_order = schemas::refers_to_order(layout.role)};
  return std::ranges::any_of(normalise(filter, premise), [&](const Term& term) {
    const Condition* type = term.find({{schema.discriminator}});
    return type == nullptr || names_type(schema, type->keys, layout);
  });
}

bool names_type(const Schema& schema, const KeySet& keys, const Layout& layout) {
  if (layout.index >= schema.message_types.size()) return true;
  return std::ranges::any_of(schema.message_types[layout.index].labels, [&](std::int64_t label) {
    return keys.contains(key_of_label(schema.fields[schema.discriminator], label));
  });
}

std::string name_of(const Schema& schema, const Layout& layout) {
  const bool is_listed = layout.index < schema.message_types.size();
  return is_listed ? schema.tags_of(schema.message_types[layout.index]) : "default";
}

}  // namespace penstock::matcher
