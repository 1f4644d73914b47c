#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "matcher/index/key.h"
#include "matcher/language/evaluator.h"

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

/// Holds if all its parts do. It has at most one condition for each column.
struct Term {
  std::vector<Condition> conditions;
  std::vector<Residual> residuals;

  [[nodiscard]] const Condition* find(const Column& column) const;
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
};

/// Rewrites a filter as terms, any of which lets an event pass.
std::vector<Term> normalise(const Filter& filter, const Premise& premise);

}  // namespace penstock::matcher
