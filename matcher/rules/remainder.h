#pragma once

#include <vector>

#include "matcher/language/normal_form.h"
#include "matcher/residual/code_cache.h"
#include "matcher/rules/columns.h"

namespace penstock::matcher {

/// What a rule has besides its packed terms. Most have nothing. Immutable.
struct Remainder {
  /// The residuals of one term.
  struct Check {
    std::vector<Residual> residuals;
    CodeCache::Code code;  ///< has no function if they are left to the evaluator
    std::vector<ColumnId> inputs;
    std::vector<jit::Word> constants;
  };

  Filter filter;
  std::vector<RecallId> recalls;  ///< the channel's ids for the filter's
  std::vector<Key> regexes;       ///< and the index's keys; 0 for those that only a count uses
  std::vector<Check> checks;
};

}  // namespace penstock::matcher
