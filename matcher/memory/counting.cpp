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
  std::map<NodeId, NodeId> copies;
  counting->filter_.root = counting->copy(filter, recall.condition, copies);
  const std::vector<std::string>& regexes = counting->filter_.regexes;
  if (regexes.empty()) return counting;
  if (regexes.size() > kMaxRegexesInCount)
    return fail("a count has at most {} regular expressions", kMaxRegexesInCount);
  auto database = RegexDatabase::compile(regexes);
  if (!database) return Failure{database.error().error};
  counting->regexes_ = std::move(*database);
  return counting;
}

Counting::Counting(const Filter& filter, const Recall& recall, std::span<const RecallId> ids,
                   std::size_t slots)
    : filter_{.schema = filter.schema},
      ids_{ids.begin(), ids.end()},
      window_{length_in_ticks(*filter.schema, recall.window), slots, kMaxEventsInWindow} {}

NodeId Counting::copy(const Filter& from, NodeId id, std::map<NodeId, NodeId>& copies) {
  if (const auto known = copies.find(id); known != copies.end()) return known->second;
  Node node = from.nodes[id];
  if (node.recall != kNoRecall) needs_.push_back(ids_[node.recall]);
  if (node.op == Operator::kMatches) {
    filter_.regexes.push_back(node.text);
    node.word = filter_.regexes.size();
  }
  for (NodeId& operand : node.operands) operand = copy(from, operand, copies);
  filter_.nodes.push_back(std::move(node));
  return copies[id] = filter_.nodes.size() - 1;
}

Recollection Counting::step(const schemas::Event& event, KeySlot key, Key time,
                            const Recollection* known) {
  known_ = known;
  return window_.step(key, time, evaluate(filter_, filter_.root, event, *this) == Truth::kTrue);
}

std::optional<Key> Counting::recalled(RecallId recall) const { return known_[ids_[recall]]; }

bool Counting::matches(std::size_t regex, std::string_view text) const {
  bool is_found = false;
  regexes_.scan(text, [&](unsigned position) { is_found |= position == regex; });
  return is_found;
}

}  // namespace penstock::matcher
