#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "matcher/language/evaluator.h"
#include "matcher/language/key_set.h"

namespace penstock::matcher {

/// If multiplying out would give more terms, all disjunctions but the first stay whole.
inline constexpr std::size_t kMaxProductTerms = 64;

/// Holds if the event has the column, and its key is in the set.
struct Condition {
  Column column;
  KeySet keys;
};

/// A part of a filter that is left to the evaluator.
struct Residual {
  NodeId node = 0;
  Truth wanted = Truth::kTrue;  ///< true or false
};

/// A pattern that the text must match for a residual to hold, by which the index can find the term.
struct Cue {
  Column column;
  std::string pattern;
  bool is_exact = true;  ///< if it matches, the residual holds
};

/// Holds if all its parts do. It has at most one condition for each column.
struct Term {
  std::vector<Condition> conditions;
  std::vector<Residual> residuals;
  std::vector<Cue> cues;

  [[nodiscard]] const Condition* find(const Column& column) const;
  [[nodiscard]] bool is_just_its_cue() const {
    return residuals.size() == 1 && !cues.empty() && cues[0].is_exact;
  }
  [[nodiscard]] bool always_holds() const { return conditions.empty() && residuals.empty(); }
};

struct Premise {
  /// With `kIdentity` the terms say that the filter is not false, rather than that it is true,
  /// and a residual that is unknown holds.
  Sight sight = Sight::kAll;
  /// What is known of a field in all the events that the normal form is for.
  std::function<schemas::Presence(schemas::FieldId)> presence = [](auto) {
    return schemas::Presence::kVaries;
  };
  bool may_have_order = true;
};

/// Rewrites a filter as terms, any of which lets an event pass.
std::vector<Term> normalise(const Filter& filter, const Premise& premise);

}  // namespace penstock::matcher
