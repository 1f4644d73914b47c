#include "matcher/index/vocabulary.h"

#include <algorithm>

namespace penstock::matcher {

const Term& Vocabulary::adopt(const Term& term, const Filter& filter) {
  if (filter.words.empty()) return term;
  Term& adopted = terms_.emplace_back(term);
  for (Condition& condition : adopted.conditions) {
    if (!holds_words(filter.schema->fields[condition.column.path.field])) continue;
    condition.keys = adopt(condition.keys, filter);
  }
  return adopted;
}

/// A set of words is a list, or all but a list.
KeySet Vocabulary::adopt(const KeySet& numbers, const Filter& filter) {
  if (numbers.contains(kOtherWord)) return adopt(numbers.complement(), filter).complement();
  std::vector<Interval> keys;
  for (const Interval interval : numbers.intervals()) {
    for (Key number = interval.low; number <= interval.high; ++number) {
      const std::string_view word = filter.words[number - 1];
      longest_ = std::max(longest_, word.size());
      // Keys that touched would merge, and the trie would take a long list for a range.
      const Key key = keys_.try_emplace(word, 2 * (keys_.size() + 1)).first->second;
      keys.push_back({key, key});
    }
  }
  return KeySet{std::move(keys)};
}

Key Vocabulary::key_of(std::string_view text) const {
  if (text.size() > longest_) return kOtherWord;
  const auto found = keys_.find(text);
  return found == keys_.end() ? kOtherWord : found->second;
}

}  // namespace penstock::matcher
