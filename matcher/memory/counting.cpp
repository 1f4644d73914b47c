#include "matcher/memory/counting.h"

namespace penstock::matcher {
namespace {

Key length_in_ticks(const schemas::Schema& schema, Duration window) {
  const Duration tick = schema.fields[schema.time].tick;
  return static_cast<Key>((window + tick - Duration{1}) / tick);
}

}  // namespace

Result<std::unique_ptr<Counting>> Counting::make(const Filter& filter, const Recall& recall,
                                                 std::span<const RecallId> ids, std::size_t slots) {
  std::unique_ptr<Counting> counting{new Counting{filter, recall, ids, slots}};
  TRY(counting->prepare(recall.condition));
  return counting;
}

Counting::Counting(const Filter& filter, const Recall& recall, std::span<const RecallId> ids,
                   std::size_t slots)
    : filter_{filter},
      condition_{recall.condition},
      ids_{ids.begin(), ids.end()},
      window_{length_in_ticks(*filter.schema, recall.window), slots, kMaxEventsInWindow} {}

Result<> Counting::prepare(NodeId id) {
  const Node& node = filter_.nodes[id];
  if (node.recall != kNoRecall) needs_.push_back(ids_[node.recall]);
  if (node.op == Operator::kMatches && !regexes_.contains(node.word - 1)) {
    auto database = RegexDatabase::compile({&node.text, 1});
    if (!database) return Failure{database.error().error};
    regexes_.emplace(node.word - 1, std::move(*database));
  }
  for (const NodeId operand : node.operands) TRY(prepare(operand));
  return {};
}

Recollection Counting::step(const schemas::Event& event, KeySlot key, Key time,
                            const Recollection* known) {
  known_ = known;
  return window_.step(key, time, evaluate(filter_, condition_, event, *this) == Truth::kTrue);
}

std::optional<Key> Counting::recalled(RecallId recall) const { return known_[ids_[recall]]; }

bool Counting::matches(std::size_t regex, std::string_view text) const {
  bool is_found = false;
  regexes_.at(regex).scan(text, [&](unsigned /*position*/) { is_found = true; });
  return is_found;
}

}  // namespace penstock::matcher
