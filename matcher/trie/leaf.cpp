#include "matcher/trie/leaf.h"

#include <bit>
#include <bitset>
#include <limits>
#include <new>
#include <vector>

namespace penstock::matcher {
namespace {

Row make_row(const Entry& entry, const Columns& columns, const TriePath& path) {
  const PackedTerm::Head head = entry.term.head();
  Row row{.has_residuals = head.has_residuals,
          .has_siblings = head.has_siblings,
          .rule = entry.rule,
          .term = entry.term};
  std::size_t used = 0;
  for (const PackedCondition condition : entry.term) {
    const auto& [column, lane] = columns[condition.column()];
    const bool is_settled = path.settles(condition.column());
    if (column.is_of_patterns() && is_settled && head.is_just_its_cue) row.has_residuals = false;
    if (column.is_of_patterns() || is_settled) continue;
    row.has_conditions |= lane == kSpareLane || used == Row::kBounds || !condition.is_one_arc();

    // The first lanes are the most used, so their bounds are the likeliest to be sieved.
    const std::size_t bound =
        used < Row::kBounds ? used : std::ranges::max_element(row.lane) - row.lane.begin();
    if (lane >= row.lane.at(bound)) continue;
    used = std::max(used, bound + 1);
    const Arc arc = condition.arc();
    row.low.at(bound) = arc.low;
    row.width.at(bound) = arc.width;
    row.lane.at(bound) = lane;
  }
  return row;
}

/// The first lane of the quad that the rows have most bounds in.
std::size_t busiest_quad(std::span<const Row> rows) {
  std::array<std::size_t, (kLanes + 1) / kQuad> uses{};
  for (const Row& row : rows) {
    for (const Lane lane : row.lane) uses.at(lane / kQuad) += lane != kSpareLane ? 1 : 0;
  }
  return kQuad * (std::ranges::max_element(uses) - uses.begin());
}

struct Scale {
  Key base = 0;
  std::uint8_t shift = 0;

  [[nodiscard]] Key code(Key key) const { return code_of(key, base, shift); }

  /// The codes of all the arc's keys.
  [[nodiscard]] Arc rounded(Key low, Key width) const {
    const Key first = code(low);
    const Key last = code(low + width);
    const bool meets_itself = low + width < low && last >= first;
    return {first, meets_itself ? kMaxCode : (last - first) & kMaxCode};
  }
};

/// Spreads the codes from `low` to `high`, and keeps a code free on each side for the keys beyond.
Scale scale_between(Key low, Key high) {
  const auto shift = static_cast<std::uint8_t>(std::bit_width((high - low) / (kMaxCode - 1)));
  return {.base = low - std::min(low, Key{1} << shift), .shift = shift};
}

bool is_open_end(Key key) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  return key == 0 || key == kMaxKey || key == key_of_real(-kInfinity) ||
         key == key_of_real(kInfinity);
}

/// The scale that tells the most bounds apart. Leaving outliers off it keeps them from crowding
/// all the others into one code.
Scale choose_scale(std::span<const Row> rows, std::size_t lane, std::vector<Key>& ends) {
  ends.clear();
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < Row::kBounds; ++i) {
      if (row.lane[i] != lane) continue;
      if (!is_open_end(row.low[i])) ends.push_back(row.low[i]);
      if (row.width[i] != 0 && !is_open_end(row.low[i] + row.width[i]))
        ends.push_back(row.low[i] + row.width[i]);
    }
  }
  if (ends.empty()) return {};
  std::ranges::sort(ends);

  Scale best;
  std::size_t best_codes = 0;
  for (const std::size_t outliers : {std::size_t{0}, ends.size() / 16, ends.size() / 4}) {
    const Scale scale = scale_between(ends[outliers], ends[ends.size() - 1 - outliers]);
    std::bitset<kMaxCode + 1> codes;
    for (const Key end : ends) codes.set(scale.code(end));
    if (codes.count() > best_codes * 2) {
      best = scale;
      best_codes = codes.count();
    }
  }
  return best;
}

void add_bounds(Block& block, std::size_t position, const Row& row, std::size_t first_lane,
                const std::array<Scale, kQuad>& scales) {
  struct Choice {
    Arc arc{0, kMaxCode};
    std::size_t pick = 0;
  };
  std::array<Choice, Row::kBounds> choices;
  for (std::size_t i = 0; i < Row::kBounds; ++i) {
    if (const std::size_t pick = row.lane[i] - first_lane;
        pick < kQuad && row.lane[i] != kSpareLane) {
      choices[i] = {scales[pick].rounded(row.low[i], row.width[i]), pick};
    }
  }
  std::ranges::sort(choices, {}, [](const Choice& choice) { return choice.arc.width; });
  for (std::size_t bound = 0; bound < Block::kBounds; ++bound) {
    const auto [arc, pick] = choices.at(bound);
    block.bounds.at(bound).low.at(position) = static_cast<std::uint8_t>(arc.low);
    block.bounds.at(bound).width.at(position) = static_cast<std::uint8_t>(arc.width);
    block.picks.at(position % block.picks.size()) |= pick << Block::pick_shift(position, bound);
  }
}

}  // namespace

void Leaf::Free::operator()(const Leaf* leaf) const {
  leaf->~Leaf();
  ::operator delete (const_cast<Leaf*>(leaf), std::align_val_t{kCacheLine});
}

Leaf::Owner Leaf::build(std::span<const Entry> entries, const Columns& columns,
                        const TriePath& path) {
  const std::size_t block_count = (entries.size() + Block::kRows - 1) / Block::kRows;
  void* memory =
      ::operator new (sizeof(Leaf) + block_count * sizeof(Block), std::align_val_t{kCacheLine});
  Owner leaf{new (memory) Leaf};
  auto* blocks = reinterpret_cast<Block*>(leaf.get() + 1);
  std::uninitialized_default_construct_n(blocks, block_count);

  leaf->row_count_ = static_cast<std::uint16_t>(entries.size());
  leaf->rows_ = std::make_unique<Row[]>(entries.size());
  std::ranges::transform(entries, leaf->rows_.get(),
                         [&](const Entry& entry) { return make_row(entry, columns, path); });
  const std::span<const Row> rows = leaf->rows();

  leaf->first_lane_ = static_cast<std::uint16_t>(busiest_quad(rows));
  std::array<Scale, kQuad> scales;
  std::vector<Key> ends;
  for (std::size_t i = 0; i < kQuad; ++i) {
    scales.at(i) = choose_scale(rows, leaf->first_lane_ + i, ends);
    leaf->bases_.at(i) = scales.at(i).base;
    leaf->shifts_.at(i) = scales.at(i).shift;
  }
  // Rows that are not there get two bounds that no code passes together.
  blocks[block_count - 1].bounds.back().low.fill(1);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    add_bounds(blocks[row / Block::kRows], row % Block::kRows, rows[row], leaf->first_lane_,
               scales);
  }
  return leaf;
}

}  // namespace penstock::matcher
