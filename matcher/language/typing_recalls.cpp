// The part of the typist for what a channel remembers: history, windows and open orders.

#include <algorithm>
#include <array>

#include "matcher/language/typing.h"

namespace penstock::matcher {

using schemas::Presence;

Result<Phrase> Typist::history(Phrase field, unsigned first, unsigned last, std::size_t end) {
  TRY(check_recallable(field));
  field.range.end = end;
  if (last > kMaxHistorySteps) {
    return mistake(field.range,
                   fmt::format("history goes back at most {} events", kMaxHistorySteps));
  }
  Node now = node_of(field);
  now.range = field.range;
  now.is_spread = first != last;
  TRY_ASSIGN(Node earlier, stepped_back(std::move(now), first));
  field.node = leaf(std::move(earlier), field.range).node;
  field.spread = last - first + 1;
  return field;
}

Result<Phrase> Typist::at_every_step(Phrase test) {
  if (test.spread == 1 || node_of(test).type != ValueType::kTruth) return test;
  if (test.operations * test.spread > kMaxSpreadOperations) {
    return mistake(test.range,
                   fmt::format("a test over a range of history has at most {} operations",
                               kMaxSpreadOperations));
  }
  // The whole filter's operations are added up only once all of it has been written out.
  if (filter_.nodes.size() > 2 * kMaxFilterOperations) {
    return mistake(test.range,
                   fmt::format("a filter has at most {} operations", kMaxFilterOperations));
  }
  const unsigned spread = std::exchange(test.spread, 1);
  std::vector<Phrase> copies(spread, test);
  for (unsigned steps = 0; steps < spread; ++steps) {
    TRY_ASSIGN(copies[steps].node, stepped_back(test.node, steps));
  }
  return logic(Operator::kAll, copies);
}

Result<Phrase> Typist::changed(Phrase field) {
  const Node& now = node_of(field);
  const bool is_of_event = now.recall == kNoRecall || steps_of(now) != 0;
  if (now.op != Operator::kField || !is_of_event) {
    return mistake(field.range, "changed() takes a field");
  }
  TRY(check_recallable(field));
  TRY_ASSIGN(Node earlier, stepped_back(now, 1));
  Phrase before = field;
  before.node = leaf(std::move(earlier), field.range).node;
  return compare({.less = true, .greater = true}, field, before);
}

Result<Phrase> Typist::count(Phrase condition, Duration window, TextRange range) {
  if (filter_.schema->time == schemas::kNoField) {
    return mistake(range,
                   fmt::format("count() runs on the events' own time, and {} has no @time field",
                               filter_.schema->name));
  }
  if (window <= Duration::zero()) return mistake(range, "the window must be longer than 0");
  TRY_ASSIGN(condition, as_truth(condition));
  TRY_ASSIGN(
      const RecallId id,
      recall({.kind = Recall::Kind::kCount, .condition = condition.node, .window = window}, range));
  Phrase phrase = leaf({.op = Operator::kField, .type = ValueType::kInteger, .recall = id}, range);
  phrase.operations += condition.operations;
  return phrase;
}

bool Typist::is_life_cycle(std::string_view name) const {
  return filter_.schema->life_cycle && filter_.schema->life_cycle->name == name;
}

Result<Phrase> Typist::of_order(Phrase field, TextRange range) {
  TRY(check_recallable(field));
  const schemas::Schema& schema = *filter_.schema;
  Node node = node_of(field);
  const auto brings_it = [&](const schemas::Layout& layout) {
    return layout.role == schemas::Role::kOpens &&
           layout.presence(node.path.field) != Presence::kAbsent;
  };
  if (!schema.is_looked_up(node.path.field) &&
      std::ranges::none_of(schema.declared->layouts, brings_it)) {
    return mistake(field.range,
                   fmt::format("no event that opens an {} has the field '{}'",
                               schema.life_cycle->name, schema.full_name(node.path.field)));
  }
  TRY_ASSIGN(node.recall, recall({.kind = Recall::Kind::kOrder, .path = node.path}, range));
  field.node = leaf(std::move(node), range).node;
  field.range = range;
  return field;
}

Result<> Typist::check_recallable(Phrase field) const {
  if (node_of(field).type <= ValueType::kText) return {};
  return mistake(field.range,
                 fmt::format("only numbers and text are remembered, not {}", described(field)));
}

Result<RecallId> Typist::recall(const Recall& wanted, TextRange range) {
  std::vector<Recall>& all = filter_.recalls;
  const auto id = static_cast<RecallId>(std::ranges::find(all, wanted) - all.begin());
  if (id == kMaxRecalls) {
    return mistake(range, fmt::format("a filter recalls at most {} values", kMaxRecalls));
  }
  if (id == all.size()) all.push_back(wanted);
  return id;
}

unsigned Typist::steps_of(const Node& node) const {
  return node.recall == kNoRecall ? 0 : filter_.recalls[node.recall].steps;
}

Result<Node> Typist::stepped_back(Node field, unsigned steps) {
  steps += steps_of(field);
  if (steps > kMaxHistorySteps) {
    return mistake(field.range,
                   fmt::format("history goes back at most {} events", kMaxHistorySteps));
  }
  if (steps == 0) return field;
  TRY_ASSIGN(field.recall, recall({.path = field.path, .steps = steps}, field.range));
  return field;
}

/// A copy of a test for one of the steps that it stands for. It shares what needs no copy.
Result<NodeId> Typist::stepped_back(NodeId id, unsigned steps) {
  Node copy = filter_.nodes[id];
  if (std::exchange(copy.is_spread, false)) {
    TRY_ASSIGN(copy, stepped_back(std::move(copy), steps));
  } else {
    for (NodeId& operand : copy.operands) {
      TRY_ASSIGN(operand, stepped_back(operand, steps));
    }
    if (copy.operands == filter_.nodes[id].operands) return id;
  }
  const TextRange range = copy.range;
  return leaf(std::move(copy), range).node;
}

}  // namespace penstock::matcher
