#include "matcher/trie/branch.h"

#include <algorithm>

#include "matcher/trie/leaf.h"

namespace penstock::matcher {

Arc RangeBranch::hull_of(Arc a, Arc b) {
  const Key low = std::min(a.low, b.low);
  const Int128 high = std::max(span_of(a).high, span_of(b).high);
  return {low, static_cast<Key>(std::min<Int128>(high - low, kMaxKey))};
}

std::optional<Arc> RangeBranch::arc_of(const Entry& entry) const {
  if (test.column == kNoColumn) return Arc{};
  const std::optional<PackedCondition> condition = entry.term.find(test.column);
  return condition ? std::optional{condition->arc()} : std::nullopt;
}

RangeBranch::Rank RangeBranch::rank_of(const Entry& entry, Arc arc) const {
  return {is_by_end ? span_of(arc).high : span_of(arc).low, entry.term.place()};
}

std::size_t RangeBranch::child_for(const Entry& entry, Arc arc) const {
  return std::upper_bound(cuts.begin(), cuts.begin() + count - 1, rank_of(entry, arc)) -
         cuts.begin();
}

void FreeNode::operator()(Branch* branch) const {
  if (branch->test.method == Branch::Method::kRanges) {
    delete static_cast<RangeBranch*>(branch);
  } else {
    delete static_cast<KeyBranch*>(branch);
  }
}

void destroy(TrieNode node) {
  if (node.is_leaf()) return Leaf::Free{}(&node.leaf());
  if (node.is_empty()) return;
  for_each_child(node.branch(), destroy);
  FreeNode{}(&node.branch());
}

}  // namespace penstock::matcher
