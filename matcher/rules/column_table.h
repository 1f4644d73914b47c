#pragma once

#include <cstddef>
#include <optional>
#include <variant>

#include "base/result.h"
#include "matcher/register.h"
#include "matcher/rules/columns.h"

namespace penstock::matcher {

/// Numbers the columns that an index's rules test, and decides which are read ahead.
class ColumnTable {
 public:
  /// It is forgotten at `settle` unless it is in use.
  Result<ColumnId> intern(const Column& column);
  void use(ColumnId id, int change) { items_.use(id, change); }
  [[nodiscard]] const Column& operator[](ColumnId id) const { return *items_[id].name; }

  /// Gives the new columns lanes, while there are any, and leaves the rest where they are.
  /// Returns whether anything has changed.
  bool settle();
  /// Deals the lanes afresh: the most used columns first, so that they share a quad.
  void deal();
  /// Moves a column behind the others, as suits one that needs no sieve.
  void put_last(ColumnId id);

  [[nodiscard]] const Columns& columns() const { return columns_; }

 private:
  struct Hash {
    std::size_t operator()(const Column& column) const;
  };

  void fill_lanes();

  Register<Column, std::monostate, Hash> items_;
  Columns columns_;
  bool has_new_ = false;
};

}  // namespace penstock::matcher
