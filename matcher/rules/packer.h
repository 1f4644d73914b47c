#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "matcher/memory/memory.h"
#include "matcher/rule.h"
#include "matcher/rules/column_table.h"
#include "matcher/rules/packed_term.h"
#include "matcher/rules/remainder.h"
#include "matcher/text/lexicon.h"
#include "matcher/text/regex_set.h"

namespace penstock::matcher {

/// All that the rules of one index share, and that their packed terms refer to by number.
struct Commons {
  const schemas::Schema& schema;
  Memory& memory;
  CodeCache code;
  ColumnTable columns;
  Lexicon lexicon;
  RegexSet regexes;
};

struct PackedRule {
  std::vector<std::byte> terms;
  std::unique_ptr<Remainder> remainder;  ///< null if there is none
};

/// Puts a rule in an index's own numbers. `position` is what a refusal of its patterns will say.
Result<PackedRule> pack(Rule rule, std::size_t position, Commons& commons);

/// Takes up or gives up the use of all that a packed rule refers to. `change` is 1 or -1.
void use_parts(Bytes terms, const Remainder* remainder, int change, Commons& commons);

template <typename Visit>
void for_each_term(Bytes terms, Visit visit) {
  for (PackedTerm term{terms.data()}; term.place() != terms.data() + terms.size();
       term = PackedTerm{term.past_end()}) {
    visit(term);
  }
}

}  // namespace penstock::matcher
