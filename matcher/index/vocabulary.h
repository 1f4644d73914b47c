#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <deque>
#include <string_view>

#include "matcher/index/normal_form.h"

namespace penstock::matcher {

/// Gives keys to text that is too long to be its own. Each word that some filter names has one, and
/// all other text has `kOtherWord`, so one exact search serves any number of filters.
class Vocabulary {
 public:
  /// The term with the vocabulary's keys in place of its filter's own numbers for words. It lasts
  /// as long as the vocabulary, which the filter must outlive.
  const Term& adopt(const Term& term, const Filter& filter);

  /// Never allocates.
  [[nodiscard]] Key key_of(std::string_view text) const;

 private:
  KeySet adopt(const KeySet& numbers, const Filter& filter);

  absl::flat_hash_map<std::string_view, Key> keys_;
  std::size_t longest_ = 0;
  std::deque<Term> terms_;
};

}  // namespace penstock::matcher
