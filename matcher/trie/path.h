#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>

#include "matcher/rules/packed_term.h"

namespace penstock::matcher {

/// The most columns that the way to a leaf can settle.
inline constexpr std::size_t kMaxSettled = 4;

/// What the way to a node of the trie has established.
struct TriePath {
  /// The columns that the event was found to have a listed key of.
  std::array<ColumnId, kMaxSettled> settled{kNoColumn, kNoColumn, kNoColumn, kNoColumn};
  std::size_t depth = 0;
  bool is_for_all_events = true;

  [[nodiscard]] bool settles(ColumnId column) const {
    return std::ranges::count(settled, column) != 0;
  }

  [[nodiscard]] TriePath under_key_of(ColumnId column) const {
    TriePath below = under_range();
    below.settled.at(below.depth++) = column;
    return below;
  }

  [[nodiscard]] TriePath under_range() const { return {settled, depth, false}; }

  /// Whether a term goes under each key of its condition. Lists multiply it, so only the first on
  /// its way may be long.
  [[nodiscard]] bool lists(PackedTerm term, const PackedCondition& condition) const {
    constexpr std::size_t kMaxCopies = 64;
    if (!condition.is_list() || condition.count() == 1) return condition.is_list();
    std::size_t copies = 1;
    for (const PackedCondition each : term) copies *= settles(each.column()) ? each.count() : 1;
    return copies == 1 || copies * condition.count() <= kMaxCopies;
  }
};

}  // namespace penstock::matcher
