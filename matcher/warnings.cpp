// What a filter's writer may not have meant.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "matcher/explain.h"

namespace penstock::matcher {
namespace {

using schemas::FieldId;
using schemas::Layout;
using schemas::Presence;
using schemas::Role;
using schemas::Schema;

/// The layouts of the message types, or the one of a schema that has none.
std::span<const Layout> typical_layouts(const Schema& schema) {
  const bool has_others = schema.message_types.empty() || schema.default_role;
  return std::span{schema.declared->layouts}.first(schema.message_types.size() +
                                                   (has_others ? 1 : 0));
}

/// Whether a narrow field can hold any of the keys.
bool is_within_reach(const Schema& schema, const Condition& condition) {
  const schemas::Field& field = field_at(schema, condition.column.path);
  using enum ndr::Kind;
  if (field.is_mixed || field.size >= sizeof(Key)) return true;
  if (field.kind == kText) {
    const auto is_too_long = [&](Interval each) {
      return each.low == each.high && each.low << (8 * field.size) != 0;
    };
    return !std::ranges::all_of(condition.keys.intervals(), is_too_long);
  }
  if (field.kind != kSigned && field.kind != kUnsigned) return true;
  const Key span = Key{1} << (8 * field.size);
  const Key least = field.is_signed() ? kSignedZero - span / 2 : 0;
  return !condition.keys.intersection(KeySet{{{least, least + span - 1}}}).empty();
}

void add_fields_read(const Filter& filter, NodeId id, std::set<FieldId>& fields) {
  const Node& node = filter.nodes[id];
  const bool is_of_event =
      node.recall == kNoRecall || filter.recalls[node.recall].kind == Recall::Kind::kHistory;
  if (node.reads() && node.op != Operator::kHas && is_of_event) fields.insert(node.path.field);
  for (const NodeId operand : node.operands) add_fields_read(filter, operand, fields);
}

std::set<FieldId> fields_needed(const Filter& filter, const Term& term) {
  std::set<FieldId> fields;
  for (const Condition& each : term.conditions) {
    const RecallId recall = each.column.recall;
    if (recall == kNoRecall || filter.recalls[recall].kind == Recall::Kind::kHistory) {
      fields.insert(each.column.path.field);
    }
  }
  for (const Residual residual : term.residuals) add_fields_read(filter, residual.node, fields);
  if (filter.schema->lookup) fields.erase(filter.schema->lookup->field);
  return fields;
}

/// Of the types that a term names, and that no other term lets pass.
void warn_of_missing_fields(const Filter& filter, std::span<const Term> terms,
                            std::vector<std::string>& warnings) {
  const Schema& schema = *filter.schema;
  for (std::size_t type = 0; type < schema.message_types.size(); ++type) {
    const Layout& layout = schema.declared->layouts[type];
    std::set<std::string> missing;
    for (const Term& term : terms) {
      const Condition* named = term.find({{schema.discriminator}});
      if (named == nullptr || !named->keys.is_list() || !names_type(schema, named->keys, layout)) {
        continue;
      }
      for (const FieldId field : fields_needed(filter, term)) {
        if (layout.presence(field) == Presence::kAbsent) missing.insert(schema.full_name(field));
      }
    }
    if (missing.empty() || can_match(filter, layout)) continue;
    const bool has_order = schemas::refers_to_order(layout.role);
    warnings.push_back(fmt::format(
        "type {} has no {}, so no such event passes{}", name_of(schema, layout),
        fmt::join(missing, " or "),
        has_order ? fmt::format("; write {0}.FIELD for a field of its {0}", schema.life_cycle->name)
                  : ""));
  }
}

void warn_of_dangling_orders(const Filter& filter, std::vector<std::string>& warnings) {
  const Schema& schema = *filter.schema;
  std::string adds;
  std::string deletes;
  for (const Layout& layout : typical_layouts(schema)) {
    if (layout.role == Role::kOpens && can_match(filter, layout)) {
      adds += (adds.empty() ? "" : ", ") + name_of(schema, layout);
    }
    if (layout.role == Role::kCloses && !can_match(filter, layout)) {
      deletes += (deletes.empty() ? "" : ", ") + name_of(schema, layout);
    }
  }
  if (adds.empty() || deletes.empty()) return;
  warnings.push_back(
      fmt::format("it passes adds ({}) but never their deletes ({}), so a book built from it keeps "
                  "dead orders; add --follow {}",
                  adds, deletes, schema.life_cycle->name));
}

}  // namespace

bool can_ever_match(const Filter& filter) {
  const Schema& schema = *filter.schema;
  const auto is_possible = [&](const Term& term) {
    return std::ranges::all_of(
        term.conditions, [&](const Condition& each) { return is_within_reach(schema, each); });
  };
  return std::ranges::any_of(normalise(filter, {}), is_possible) &&
         std::ranges::any_of(typical_layouts(schema),
                             [&](const Layout& each) { return can_match(filter, each); });
}

std::vector<std::string> order_types_of(const Filter& filter) {
  std::vector<std::string> names;
  for (const Layout& layout : typical_layouts(*filter.schema)) {
    if (layout.role == Role::kPlain || layout.role == Role::kStatus) continue;
    if (can_match(filter, layout)) names.push_back(name_of(*filter.schema, layout));
  }
  return names;
}

std::vector<std::string> warnings_about(const Filter& filter, RuleOptions options) {
  const std::vector<Term> terms = normalise(filter, {});
  std::vector<std::string> warnings;
  warn_of_missing_fields(filter, terms, warnings);
  if (!can_ever_match(filter)) {
    warnings.emplace_back("this filter can never match");
    return warnings;
  }
  const auto has_no_key = [](const Term& term) {
    // All but a few keys is as good as all.
    const auto narrows = [](const Condition& each) {
      return each.keys.complement().size() > each.keys.intervals().size();
    };
    return !term.residuals.empty() && term.cues.empty() &&
           std::ranges::none_of(term.conditions, narrows);
  };
  if (std::ranges::any_of(terms, has_no_key)) {
    warnings.emplace_back(
        "it must be tried on every event, since the index has nothing to find it by; add a test of "
        "a field against a constant");
  }
  if (filter.schema->life_cycle && options.follow.empty()) {
    warn_of_dangling_orders(filter, warnings);
  }
  return warnings;
}

}  // namespace penstock::matcher
