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

bool is_looked_up(const Schema& schema, FieldId field) {
  return schema.lookup && field == schema.lookup->field;
}

Key key_of_label(const schemas::Field& discriminator, std::int64_t label) {
  if (discriminator.kind != schemas::Field::Kind::kText)
    return key_of_integer(discriminator, label);
  const auto letter = static_cast<char>(label);
  return key_of_text(schemas::without_padding({&letter, 1}));
}

/// Whether the filter may pass an event of the layout. No labels stand for any.
bool can_match(const Filter& filter, const Layout& layout, std::span<const std::int64_t> labels) {
  const Schema& schema = *filter.schema;
  const Premise premise{.presence = [&](FieldId field) {
    const Presence presence = layout.presence(field);
    if (presence == Presence::kAbsent && !is_looked_up(schema, field)) return presence;
    const bool is_sure = presence == Presence::kPresent && schema.fields[field].index_count == 0;
    return is_sure ? presence : Presence::kVaries;
  }};
  return std::ranges::any_of(normalise(filter, premise), [&](const Term& term) {
    const Condition* type = term.find({{schema.discriminator}});
    if (type == nullptr || labels.empty()) return true;
    return std::ranges::any_of(labels, [&](std::int64_t label) {
      return type->keys.contains(key_of_label(schema.fields[schema.discriminator], label));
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
  const schemas::MessageType other{.name = "default"};
  for (const Layout& layout : schema.declared->layouts) {
    if (layout.role != Role::kOpens) continue;
    const bool is_listed = layout.index < schema.message_types.size();
    const schemas::MessageType& type = is_listed ? schema.message_types[layout.index] : other;
    if (can_match(filter, layout, type.labels)) return {};
    openers += fmt::format("{}{}", openers.empty() ? "" : ", ", schema.tags_of(type));
  }
  return fail("--follow judges each {} at its add ({}), and no add can match this filter", name,
              openers);
}

std::vector<Term> status_terms(const Filter& filter, Presence looked_up) {
  const Schema& schema = *filter.schema;
  const auto presence = [&](FieldId field) {
    if (is_looked_up(schema, field)) return looked_up;
    return schema.fields[field].is_always_there ? Presence::kPresent : Presence::kVaries;
  };
  return normalise(filter, {.sight = Sight::kIdentity, .presence = presence});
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
  if (steps == 0) rule.filter = {.schema = &schema, .words = std::move(rule.filter.words)};
  return rule;
}

}  // namespace penstock::matcher
