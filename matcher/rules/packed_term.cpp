#include "matcher/rules/packed_term.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace penstock::matcher {
namespace {

/// The gaps of a set that has more are not searched, so that a row costs a bounded time.
constexpr std::size_t kMaxIntervalsSearched = 16;

void append(std::vector<std::byte>& into, std::uint64_t value, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i) into.push_back(static_cast<std::byte>(value >> (8 * i)));
}

template <typename Visit>
void for_each_value(const KeySet& keys, bool is_list, Visit visit) {
  for (const auto [low, high] : keys.intervals()) {
    visit(low);
    if (!is_list && high != kMaxKey) visit(high + 1);
    for (Key key = low; is_list && key != high;) visit(++key);
  }
}

/// All that a float leaves out beyond the infinities is the NaNs, which events seldom hold.
bool is_unbounded(Key low, Key high) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  return low <= key_of_real(-kInfinity) && high >= key_of_real(kInfinity);
}

}  // namespace

void PackedCondition::pack(ColumnId column, const KeySet& keys, std::vector<std::byte>& into) {
  const bool is_list = keys.is_list();
  std::size_t count = 0;
  Key largest = 0;
  for_each_value(keys, is_list, [&](Key value) {
    ++count;
    largest = value;
  });
  const std::size_t width = (std::bit_width(largest | 1) + 7) / 8;
  append(into, column, sizeof column);
  append(into, width + (is_list ? 16 : 0), 1);
  append(into, count <= UINT8_MAX ? count : 0, 1);
  if (count > UINT8_MAX) append(into, count, sizeof count_);
  for_each_value(keys, is_list, [&](Key value) { append(into, value, width); });
}

bool PackedCondition::contains(Key key) const {
  std::size_t at_most = 0;  // how many values are
  for (std::size_t left = count_; left != 0;) {
    const std::size_t half = left / 2;
    const bool goes_right = (*this)[at_most + half] <= key;
    at_most += goes_right ? half + 1 : 0;
    left = goes_right ? left - half - 1 : half;
  }
  return is_list_ ? at_most != 0 && (*this)[at_most - 1] == key : at_most % 2 == 1;
}

Interval PackedCondition::interval(std::size_t i) const {
  if (is_list_) return {(*this)[i], (*this)[i]};
  return {(*this)[2 * i], 2 * i + 1 == count_ ? kMaxKey : (*this)[2 * i + 1] - 1};
}

Arc PackedCondition::arc() const {
  const std::size_t count = interval_count();
  const Key low = interval(0).low;
  const Key high = interval(count - 1).high;
  Arc best{low, high - low};
  if (count > kMaxIntervalsSearched) return best;
  Key to_beat = is_unbounded(low, high) ? kMaxKey : best.width;
  for (std::size_t i = 1; i < count; ++i) {
    const Arc around{interval(i).low, interval(i - 1).high - interval(i).low};
    if (around.width >= to_beat) continue;
    best = around;
    to_beat = around.width;
  }
  return best;
}

bool PackedCondition::is_one_arc() const {
  if (is_list_) return (*this)[count_ - 1] - (*this)[0] == count_ - 1;
  return count_ <= 2 || (count_ == 3 && (*this)[0] == 0);
}

void PackedTerm::pack(Head head, const Residuals& residuals, std::size_t conditions,
                      std::vector<std::byte>& into) {
  into.push_back(std::bit_cast<std::byte>(head));
  append(into, conditions, sizeof(std::uint16_t));
  if (!head.has_residuals) return;
  append(into, residuals.position, sizeof residuals.position);
  for (const std::uint64_t half : residuals.digest) append(into, half, sizeof half);
}

std::optional<PackedCondition> PackedTerm::find(ColumnId column) const {
  for (const PackedCondition condition : *this) {
    if (condition.column() == column) return condition;
  }
  return std::nullopt;
}

const std::byte* PackedTerm::past_end() const {
  Iterator next = begin();
  while (next != end()) ++next;
  return next.place();
}

}  // namespace penstock::matcher
