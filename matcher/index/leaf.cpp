#include "matcher/index/leaf.h"

#include <bit>
#include <bitset>
#include <new>
#include <numeric>
#include <optional>
#include <vector>

namespace penstock::matcher {
namespace {

using Entries = std::span<const Entry* const>;

constexpr std::size_t kCodes = 256;

/// A run of values that may wrap around from the largest to zero.
struct Arc {
  Key low = 0;
  Key width = 0;
};

/// The shortest arc that covers a set once `round` has mapped it to the values up to `largest`.
template <typename Round>
Arc shortest_arc(const KeySet& keys, Round round, Key largest) {
  const std::span<const Interval> intervals = keys.intervals();
  Arc best{round(intervals.front().low),
           round(intervals.back().high) - round(intervals.front().low)};
  for (std::size_t i = 1; i < intervals.size(); ++i) {
    const Key before = round(intervals[i - 1].high);
    const Key after = round(intervals[i].low);
    const Arc around{after, (before - after) & largest};
    if (after != before && around.width < best.width) best = around;
  }
  return best;
}

bool is_one_arc(const KeySet& keys) {
  const std::span<const Interval> intervals = keys.intervals();
  return intervals.size() == 1 ||
         (intervals.size() == 2 && intervals.front().low == 0 && intervals.back().high == kMaxKey);
}

/// The id of a column that is read ahead, or else `columns.size()`.
ColumnId id_of(Column column, std::span<const Column> columns) {
  return static_cast<ColumnId>(std::ranges::find(columns, column) - columns.begin());
}

bool is_settled(ColumnId id, std::uint64_t settled) { return (settled >> id & 1) != 0; }

Row make_row(const Entry& entry, std::span<const Column> columns, std::uint64_t settled) {
  Row row{.target = entry.target, .unfinished = entry.term->residuals.empty() ? nullptr : &entry};
  std::size_t used = 0;
  for (const Condition& condition : entry.term->conditions) {
    const ColumnId id = id_of(condition.column, columns);
    if (is_settled(id, settled)) continue;
    const bool has_room = id < columns.size() && used < Row::kBounds;
    if (!has_room || !is_one_arc(condition.keys)) row.unfinished = &entry;
    if (!has_room) continue;
    const Arc arc = shortest_arc(condition.keys, std::identity{}, kMaxKey);
    row.low.at(used) = arc.low;
    row.width.at(used) = arc.width;
    row.column.at(used++) = id;
  }
  return row;
}

/// The columns that the most entries test.
std::vector<ColumnId> sieve_columns(Entries entries, std::span<const Column> columns,
                                    std::uint64_t settled) {
  std::array<std::size_t, kMaxColumns + 1> uses{};
  for (const Entry* entry : entries) {
    for (const Condition& condition : entry->term->conditions) {
      ++uses.at(id_of(condition.column, columns));
    }
  }
  std::vector<ColumnId> chosen(columns.size());
  std::iota(chosen.begin(), chosen.end(), 0);
  std::erase_if(chosen, [&](ColumnId id) { return uses.at(id) == 0 || is_settled(id, settled); });
  std::ranges::stable_sort(chosen, std::greater{}, [&](ColumnId id) { return uses.at(id); });
  chosen.resize(std::min(chosen.size(), Leaf::kMaxSieveColumns));
  return chosen;
}

/// Spreads the codes from `low` to `high`, and keeps a code free on each side for the keys beyond.
Scale scale_between(Key low, Key high) {
  const auto shift = static_cast<unsigned>(std::bit_width((high - low) / (kCodes - 2)));
  return {.base = low - std::min(low, Key{1} << shift), .shift = shift};
}

/// The scale that tells the most bounds apart. Leaving outliers off it keeps them from crowding
/// all the others into one code.
Scale choose_scale(Entries entries, Column column) {
  std::vector<Key> bounds;
  for (const Entry* entry : entries) {
    if (const Condition* condition = entry->term->find(column)) {
      for (const Key key :
           {condition->keys.intervals().front().high, condition->keys.intervals().back().low}) {
        if (key != 0 && key != kMaxKey) bounds.push_back(key);
      }
    }
  }
  if (bounds.empty()) return {};
  std::ranges::sort(bounds);

  Scale best;
  std::size_t best_codes = 0;
  for (const std::size_t outliers : {std::size_t{0}, bounds.size() / 16, bounds.size() / 4}) {
    const Scale scale = scale_between(bounds[outliers], bounds[bounds.size() - 1 - outliers]);
    std::bitset<kCodes> codes;
    for (const Key bound : bounds) codes.set(scale.code(bound));
    if (codes.count() > best_codes * 2) {
      best = scale;
      best_codes = codes.count();
    }
  }
  return best;
}

}  // namespace

void Leaf::Free::operator()(Leaf* leaf) const {
  ::operator delete (leaf, std::align_val_t{kCacheLine});
}

Leaf::Owner Leaf::build(Entries entries, std::span<const Column> columns, std::uint64_t settled) {
  const std::vector<ColumnId> sieved = sieve_columns(entries, columns, settled);
  Leaf header;
  header.row_count_ = static_cast<std::uint32_t>(entries.size());
  header.column_count_ = static_cast<std::uint8_t>(sieved.size());
  const std::size_t lines = 1 + header.strip_count() + entries.size();
  Owner leaf{new (::operator new (lines* kCacheLine, std::align_val_t{kCacheLine})) Leaf{header}};

  auto* strips = reinterpret_cast<Strip*>(leaf.get() + 1);
  auto* rows =
      reinterpret_cast<Row*>(std::uninitialized_default_construct_n(strips, header.strip_count()));
  for (std::size_t row = 0; row < entries.size(); ++row) {
    new (rows + row) Row{make_row(*entries[row], columns, settled)};
  }
  for (std::size_t i = 0; i < sieved.size(); ++i) {
    const Column column = columns[sieved[i]];
    const Scale scale = choose_scale(entries, column);
    leaf->columns_.at(i) = sieved[i];
    leaf->bases_.at(i) = scale.base;
    leaf->shifts_.at(i) = static_cast<std::uint8_t>(scale.shift);
    const auto round = [&](Key key) -> Key { return scale.code(key); };
    for (std::size_t row = 0; row < entries.size(); ++row) {
      const Condition* condition = entries[row]->term->find(column);
      const Arc arc = condition != nullptr ? shortest_arc(condition->keys, round, kCodes - 1)
                                           : Arc{0, kCodes - 1};
      Strip& strip = strips[row / Strip::kRows * sieved.size() + i];
      strip.low.at(row % Strip::kRows) = static_cast<std::uint8_t>(arc.low);
      strip.width.at(row % Strip::kRows) = static_cast<std::uint8_t>(arc.width);
    }
  }
  return leaf;
}

}  // namespace penstock::matcher
