#include "matcher/covering.h"

#include <algorithm>

namespace penstock::matcher {
namespace {

bool has_all_keys(const KeySet& wide, const KeySet& narrow) {
  return std::ranges::all_of(narrow.intervals(), [&](Interval part) {
    const auto around = std::ranges::lower_bound(wide.intervals(), part.high, {}, &Interval::high);
    return around != wide.intervals().end() && around->low <= part.low;
  });
}

/// Each filter numbers its words for itself.
bool has_all_words(const KeySet& wide, const Filter& its, const KeySet& narrow,
                   const Filter& other) {
  const auto key_in = [](const Filter& filter, const std::string& word) -> Key {
    const auto found = std::ranges::find(filter.words, word);
    return found == filter.words.end() ? kOtherWord : found - filter.words.begin() + 1;
  };
  const auto agrees = [&](const std::string& word) {
    return !narrow.contains(key_in(other, word)) || wide.contains(key_in(its, word));
  };
  return (!narrow.contains(kOtherWord) || wide.contains(kOtherWord)) &&
         std::ranges::all_of(other.words, agrees) && std::ranges::all_of(its.words, agrees);
}

bool term_covers(const Term& wide, const Filter& its, const Term& narrow, const Filter& other) {
  if (!wide.residuals.empty()) return false;
  return std::ranges::all_of(wide.conditions, [&](const Condition& condition) {
    const Column& column = condition.column;
    const Condition* same = narrow.find(column);
    if (same == nullptr || column.is_of_patterns() || column.recall != kNoRecall) return false;
    return numbers_words(*its.schema, column)
               ? has_all_words(condition.keys, its, same->keys, other)
               : has_all_keys(condition.keys, same->keys);
  });
}

}  // namespace

bool covers(const Rule& wide, const Rule& narrow) {
  for (std::size_t audience = 0; audience < kAudiences; ++audience) {
    for (const Term& term : narrow.terms[audience]) {
      const auto has_it = [&](const Term& each) {
        return term_covers(each, wide.filter, term, narrow.filter);
      };
      if (std::ranges::none_of(wide.terms[audience], has_it)) return false;
    }
  }
  return true;
}

}  // namespace penstock::matcher
