#include "client/arrays/overlap.h"

#include <algorithm>

namespace penstock::client::arrays {
namespace {

using Run = Overlap::Run;

/// What is left, from `index` on, of the first block that has anything there.
Run block_from(const Range& range, std::uint64_t index) {
  index = std::max(index, range.start);
  std::uint64_t end = range.end;
  if (range.length != range.stride) {
    const std::uint64_t within = (index - range.start) % range.stride;
    const std::uint64_t start = index - within + (within < range.length ? 0 : range.stride);
    index = std::max(index, start);
    end = std::min(end, start + range.length);
  }
  return {index, end - std::min(end, index)};
}

std::vector<Run> runs_in_both(const Range& own, const Range& other) {
  std::vector<Run> runs;
  for (std::uint64_t index = 0;;) {
    const Run mine = block_from(own, index);
    const Run theirs = block_from(other, mine.offset);
    if (mine.count == 0 || theirs.count == 0) return runs;
    index = theirs.offset;
    if (theirs.offset != mine.offset) continue;
    const std::uint64_t offset = Range{own.start, index, own.stride, own.length}.size();
    if (runs.empty() || runs.back().offset + runs.back().count != offset) runs.push_back({offset});
    runs.back().count += std::min(mine.count, theirs.count);
    index += std::min(mine.count, theirs.count);
  }
}

std::optional<std::uint64_t> first_in_both(std::span<const Run> a, std::span<const Run> b) {
  while (!a.empty() && !b.empty()) {
    if (a.front().offset > b.front().offset) std::swap(a, b);
    if (b.front().offset < a.front().offset + a.front().count) return b.front().offset;
    a = a.subspan(1);
  }
  return std::nullopt;
}

}  // namespace

Overlap::Overlap(const Part& own, const Part& other) : axes_(own.size()), walked_{own.size()} {
  if (own.size() != other.size() || size_of(own) == 0) return;
  size_ = 1;
  for (std::uint64_t i = own.size(), pitch = 1; i-- != 0; pitch *= own[i].size()) {
    axes_[i] = {runs_in_both(own[i], other[i]), pitch};
    std::uint64_t count = 0;
    for (const Run each : axes_[i].runs) count += each.count;
    size_ *= count;
    if (i != 0 && walked_ == i + 1 && count == own[i].size()) walked_ = i;
  }
}

std::optional<std::uint64_t> Overlap::first_shared_with(const Overlap& other) const {
  std::uint64_t offset = 0;
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const std::optional<std::uint64_t> first = first_in_both(axes_[i].runs, other.axes_[i].runs);
    if (!first) return std::nullopt;
    offset += *first * axes_[i].pitch;
  }
  return offset;
}

Overlap::Cursor::Cursor(const Overlap& overlap)
    : overlap_{&overlap}, places_(overlap.walked_), left_{overlap.size_} {
  if (left_ != 0) find_row();
}

Run Overlap::Cursor::take(std::uint64_t most) {
  std::size_t level = places_.size() - 1;
  const Axis& inner = overlap_->axes_[level];
  Place& place = places_[level];
  const Run whole = inner.runs[place.run];
  const Run taken{row_ + whole.offset * inner.pitch + place.within,
                  std::min(most, whole.count * inner.pitch - place.within)};
  left_ -= taken.count;
  place.within += taken.count;
  if (place.within != whole.count * inner.pitch) return taken;
  place = {place.run + 1};
  if (place.run != inner.runs.size()) return taken;

  for (place = {}; level-- != 0; places_[level] = {}) {
    const std::vector<Run>& runs = overlap_->axes_[level].runs;
    Place& outer = places_[level];
    if (++outer.within == runs[outer.run].count) outer = {outer.run + 1};
    if (outer.run != runs.size()) break;
  }
  find_row();
  return taken;
}

void Overlap::Cursor::find_row() {
  row_ = 0;
  for (std::size_t i = 0; i + 1 < places_.size(); ++i) {
    const Axis& axis = overlap_->axes_[i];
    row_ += (axis.runs[places_[i].run].offset + places_[i].within) * axis.pitch;
  }
}

Run left_out(std::uint64_t part_size, std::span<const Overlap* const> overlaps) {
  std::vector<bool> is_covered(part_size);
  for (const Overlap* each : overlaps) {
    for (Overlap::Cursor cursor{*each}; cursor.left() != 0;) {
      const Run run = cursor.take(UINT64_MAX);
      std::fill_n(is_covered.begin() + static_cast<std::ptrdiff_t>(run.offset), run.count, true);
    }
  }
  const auto first = std::find(is_covered.begin(), is_covered.end(), false);
  return {static_cast<std::uint64_t>(first - is_covered.begin()),
          static_cast<std::uint64_t>(std::count(first, is_covered.end(), false))};
}

}  // namespace penstock::client::arrays
