#include "matcher/rules/column_table.h"

#include <algorithm>

namespace penstock::matcher {

std::size_t ColumnTable::Hash::operator()(const Column& column) const {
  return absl::HashOf(column.path.field, column.path.indices, column.aspect, column.recall);
}

Result<ColumnId> ColumnTable::intern(const Column& column) {
  const auto* item = items_.find(column);
  if (item == nullptr) {
    if (items_.size() == kMaxColumns) {
      return fail("a channel's filters test at most {} different fields and elements", kMaxColumns);
    }
    item = &items_.add(column);
    has_new_ = true;
  }
  return static_cast<ColumnId>(item->id);
}

bool ColumnTable::settle() {
  const std::size_t gone = items_.sweep([&](auto owner) {
    std::ranges::replace(columns_.by_lane, static_cast<ColumnId>(owner.mapped().id), kNoColumn);
  });
  if (!std::exchange(has_new_, false) && gone == 0) return false;
  fill_lanes();
  return true;
}

void ColumnTable::deal() {
  columns_.by_lane.clear();
  fill_lanes();
}

void ColumnTable::put_last(ColumnId id) {
  std::stable_partition(columns_.by_lane.begin(), columns_.by_lane.end(),
                        [&](ColumnId each) { return each != id; });
  fill_lanes();
}

void ColumnTable::fill_lanes() {
  std::vector<ColumnId>& lanes = columns_.by_lane;
  std::vector<ColumnId> waiting;
  columns_.by_id.assign(items_.all().size(), {});
  for (const auto* item : items_.all()) {
    if (item == nullptr) continue;
    const auto id = static_cast<ColumnId>(item->id);
    columns_.by_id[id].column = *item->name;
    if (!item->name->is_of_patterns() && std::ranges::count(lanes, id) == 0) waiting.push_back(id);
  }
  std::ranges::stable_sort(waiting, std::greater{}, [&](ColumnId id) { return items_[id].uses; });

  lanes.resize(kLanes, kNoColumn);
  auto next = waiting.begin();
  for (Lane lane = 0; lane < kLanes; ++lane) {
    if (lanes[lane] == kNoColumn && next != waiting.end()) lanes[lane] = *next++;
    if (lanes[lane] != kNoColumn) columns_.by_id[lanes[lane]].lane = lane;
  }
  while (!lanes.empty() && lanes.back() == kNoColumn) lanes.pop_back();
}

}  // namespace penstock::matcher
