#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "matcher/language/evaluator.h"
#include "matcher/rule.h"

namespace penstock::matcher {

/// How a filter is indexed, what it costs, and what its writer may not have meant, in words.
struct Explanation {
  struct Step {
    std::string method;
    std::string test;
  };

  /// Any one of which lets an event pass.
  std::vector<std::vector<Step>> terms;
  /// What the channel must remember for it.
  std::vector<std::string> state;
  std::size_t rows = 0;        ///< that it adds to the index
  std::size_t operations = 0;  ///< for an event that gets past all that is indexed
  std::vector<std::string> warnings;
};

/// Refuses what `compile` refuses.
Result<Explanation> explain(const schemas::Schema& schema, std::string_view filter,
                            RuleOptions options);

/// What a filter makes of one event, in words.
struct Verdict {
  /// A part that `and` and `or` join with the others.
  struct Clause {
    std::string text;
    Truth truth = Truth::kUnknown;
    /// Of each field that it reads; nothing if the event lacks that.
    std::map<std::string, std::optional<std::string>> values;
  };

  Truth truth = Truth::kUnknown;
  std::vector<Clause> clauses;  ///< the first hundred
};

/// `source` is the filter's text.
Verdict judge(const Filter& filter, std::string_view source, const schemas::Event& event,
              const Surroundings& surroundings);

/// False only if it surely cannot.
bool can_ever_match(const Filter& filter);

/// The names of the message types that it can match, and that open, change or close an order.
std::vector<std::string> order_types_of(const Filter& filter);

/// The warnings alone, for a filter that has compiled.
std::vector<std::string> warnings_about(const Filter& filter, RuleOptions options);

}  // namespace penstock::matcher
