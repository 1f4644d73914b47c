#include "matcher/index/leaf.h"

#include <bit>
#include <bitset>
#include <new>
#include <vector>

namespace penstock::matcher {
namespace {

using Entries = std::span<const Entry* const>;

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
ColumnId id_of(const Column& column, std::span<const Column> columns) {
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

/// The quad whose columns the entries test most often.
std::size_t busiest_quad(Entries entries, std::span<const Column> columns, std::uint64_t settled) {
  std::array<std::size_t, (kMaxColumns + 1) / kQuad> uses{};
  for (const Entry* entry : entries) {
    for (const Condition& condition : entry->term->conditions) {
      const ColumnId id = id_of(condition.column, columns);
      if (id < columns.size() && !is_settled(id, settled)) ++uses.at(id / kQuad);
    }
  }
  return static_cast<std::size_t>(std::ranges::max_element(uses) - uses.begin());
}

struct Scale {
  Key base = 0;
  std::uint8_t shift = 0;
  Column column;

  [[nodiscard]] Key code(Key key) const { return code_of(key, base, shift); }
};

/// Spreads the codes from `low` to `high`, and keeps a code free on each side for the keys beyond.
Scale scale_between(Key low, Key high) {
  const auto shift = static_cast<std::uint8_t>(std::bit_width((high - low) / (kMaxCode - 1)));
  return {.base = low - std::min(low, Key{1} << shift), .shift = shift};
}

/// The scale that tells the most bounds apart. Leaving outliers off it keeps them from crowding
/// all the others into one code.
Scale choose_scale(Entries entries, const Column& column) {
  std::vector<Key> bounds;
  for (const Entry* entry : entries) {
    if (const Condition* condition = entry->term->find(column)) {
      for (const Key key :
           {condition->keys.intervals().front().high, condition->keys.intervals().back().low}) {
        if (key != 0 && key != kMaxKey) bounds.push_back(key);
      }
    }
  }
  if (bounds.empty()) return {.column = column};
  std::ranges::sort(bounds);

  Scale best;
  std::size_t best_codes = 0;
  for (const std::size_t outliers : {std::size_t{0}, bounds.size() / 16, bounds.size() / 4}) {
    const Scale scale = scale_between(bounds[outliers], bounds[bounds.size() - 1 - outliers]);
    std::bitset<kMaxCode + 1> codes;
    for (const Key bound : bounds) codes.set(scale.code(bound));
    if (codes.count() > best_codes * 2) {
      best = scale;
      best_codes = codes.count();
    }
  }
  best.column = column;
  return best;
}

void add_bounds(Block& block, std::size_t row, const Term& term,
                const std::array<Scale, kQuad>& scales) {
  struct Choice {
    Arc arc{0, kMaxCode};
    std::size_t pick = 0;
  };
  std::array<Choice, kQuad> choices;
  for (std::size_t i = 0; i < kQuad; ++i) {
    if (const Condition* condition = term.find(scales.at(i).column)) {
      const auto round = [&](Key key) { return scales.at(i).code(key); };
      choices.at(i) = {shortest_arc(condition->keys, round, kMaxCode), i};
    }
  }
  std::ranges::sort(choices, {}, [](const Choice& choice) { return choice.arc.width; });
  for (std::size_t bound = 0; bound < Block::kBounds; ++bound) {
    const auto [arc, pick] = choices.at(bound);
    block.bounds.at(bound).low.at(row) = static_cast<std::uint8_t>(arc.low);
    block.bounds.at(bound).width.at(row) = static_cast<std::uint8_t>(arc.width);
    block.picks.at(row % block.picks.size()) |= pick << Block::pick_shift(row, bound);
  }
}

}  // namespace

void Leaf::Free::operator()(const Leaf* leaf) const {
  leaf->~Leaf();
  ::operator delete (const_cast<Leaf*>(leaf), std::align_val_t{kCacheLine});
}

Leaf::Owner Leaf::build(Entries entries, std::span<const Column> columns, std::uint64_t settled) {
  if (entries.size() > kMaxRows) throw std::bad_alloc{};
  const std::size_t block_count = (entries.size() + Block::kRows - 1) / Block::kRows;
  void* memory =
      ::operator new (sizeof(Leaf) + block_count * sizeof(Block), std::align_val_t{kCacheLine});
  Owner leaf{new (memory) Leaf};
  auto* blocks = reinterpret_cast<Block*>(leaf.get() + 1);
  std::uninitialized_default_construct_n(blocks, block_count);

  leaf->row_count_ = static_cast<std::uint32_t>(entries.size());
  leaf->rows_ = std::make_unique<Row[]>(entries.size());
  std::ranges::transform(entries, leaf->rows_.get(),
                         [&](const Entry* entry) { return make_row(*entry, columns, settled); });

  leaf->first_column_ = static_cast<std::uint32_t>(kQuad * busiest_quad(entries, columns, settled));
  std::array<Scale, kQuad> scales;
  for (std::size_t i = 0; i < kQuad; ++i) {
    const std::size_t id = leaf->first_column_ + i;
    const bool is_sieved = id < columns.size() && !is_settled(static_cast<ColumnId>(id), settled);
    scales.at(i) = choose_scale(entries, is_sieved ? columns[id] : Column{});
    leaf->bases_.at(i) = scales.at(i).base;
    leaf->shifts_.at(i) = scales.at(i).shift;
  }
  // Rows that are not there get two bounds that no code passes together.
  blocks[block_count - 1].bounds.back().low.fill(1);
  for (std::size_t row = 0; row < entries.size(); ++row) {
    add_bounds(blocks[row / Block::kRows], row % Block::kRows, *entries[row]->term, scales);
  }
  return leaf;
}

}  // namespace penstock::matcher
