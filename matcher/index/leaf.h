#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "base/bytes.h"
#include "matcher/index/burst.h"
#include "matcher/index/normal_form.h"

namespace penstock::matcher {

/// One term of one rule, as the index holds it.
struct Entry {
  const Term* term = nullptr;
  const Filter* filter = nullptr;
  TargetId target = 0;
  Sight sight = Sight::kAll;
};

/// An entry's exact bounds, in one cache line.
struct alignas(kCacheLine) Row {
  static constexpr std::size_t kBounds = 3;

  /// A key passes if `key - low <= width`. That wraps, so "outside a range" is one bound too.
  std::array<Key, kBounds> low{};
  std::array<Key, kBounds> width{kMaxKey, kMaxKey, kMaxKey};
  std::array<ColumnId, kBounds> column{kSpareColumn, kSpareColumn, kSpareColumn};
  TargetId target = 0;
  /// Null unless there is more to test than the bounds.
  const Entry* unfinished = nullptr;

  [[nodiscard]] bool admits(const BurstKeys& keys, std::size_t event) const {
    std::uint64_t passes = 1;  // no branches: which bound fails cannot be predicted
    for (std::size_t i = 0; i < kBounds; ++i) {
      passes &= keys.present[event] >> column[i];
      passes &= static_cast<std::uint64_t>(keys.of_column[column[i]][event] - low[i] <= width[i]);
    }
    return passes != 0;
  }
};

/// Rounds a column's keys to one byte, keeping their order.
struct Scale {
  Key base = 0;
  unsigned shift = 0;

  [[nodiscard]] std::uint8_t code(Key key) const {
    return static_cast<std::uint8_t>(std::min<Key>((std::max(key, base) - base) >> shift, 255));
  }
};

/// One column's bounds for 32 rows, rounded outwards. A code passes if `code - low <= width`.
struct alignas(kCacheLine) Strip {
  static constexpr std::size_t kRows = 32;

  std::array<std::uint8_t, kRows> low{};
  std::array<std::uint8_t, kRows> width{};
};

/// The end of a path through the trie: entries that are tested side by side.
///
/// Its strips are a sieve. One vector instruction tests a bound of 32 rows, whatever the field's
/// width, and only the few rows that get through are read. In memory the strips follow this
/// header, column by column for each block of 32 rows, and the rows follow them.
class alignas(kCacheLine) Leaf {
 public:
  static constexpr std::size_t kMaxSieveColumns = 5;

  struct Free {
    void operator()(Leaf* leaf) const;
  };
  using Owner = std::unique_ptr<Leaf, Free>;

  /// `settled` has a bit for each of `columns` that the path has already tested.
  /// The entries must outlive the leaf.
  static Owner build(std::span<const Entry* const> entries, std::span<const Column> columns,
                     std::uint64_t settled);

  [[nodiscard]] std::size_t row_count() const { return row_count_; }
  [[nodiscard]] std::size_t column_count() const { return column_count_; }
  [[nodiscard]] ColumnId column(std::size_t i) const { return columns_[i]; }
  [[nodiscard]] Scale scale(std::size_t i) const { return {bases_[i], shifts_[i]}; }
  [[nodiscard]] const Strip* strips() const { return reinterpret_cast<const Strip*>(this + 1); }
  [[nodiscard]] const Row* rows() const {
    return reinterpret_cast<const Row*>(strips() + strip_count());
  }

  /// Starts to load what a typical leaf's sieve reads, without touching the leaf.
  void prefetch() const {
    for (std::size_t line = 0; line < 5; ++line) __builtin_prefetch(this + line);
  }

 private:
  [[nodiscard]] std::size_t strip_count() const {
    return (row_count_ + Strip::kRows - 1) / Strip::kRows * column_count_;
  }

  std::array<Key, kMaxSieveColumns> bases_{};
  std::array<std::uint8_t, kMaxSieveColumns> shifts_{};
  std::array<ColumnId, kMaxSieveColumns> columns_{};
  std::uint8_t column_count_ = 0;
  std::uint32_t row_count_ = 0;
};

static_assert(sizeof(Row) == kCacheLine && sizeof(Leaf) == kCacheLine);

}  // namespace penstock::matcher
