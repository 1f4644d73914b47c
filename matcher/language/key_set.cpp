#include "matcher/language/key_set.h"

#include <algorithm>

namespace penstock::matcher {
namespace {

using schemas::Field;

/// Where a constant falls among keys: on `floor`, or between it and the next.
struct Place {
  Int128 floor = 0;
  bool is_exact = true;
  Interval ordered;  ///< the keys that compare at all
};

std::optional<Place> place_of(const Field& field, const Node& constant) {
  if (field.kind == Field::Kind::kText) {
    return Place{key_of_text(constant.text), constant.text.size() <= sizeof(Key)};
  }
  if (field.kind == Field::Kind::kFloat) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    return Place{
        key_of_real(constant.real), true, {key_of_real(-kInfinity), key_of_real(kInfinity)}};
  }
  if (constant.type == ValueType::kFloat) return std::nullopt;
  const auto units = divide(constant.number, decimal(1, field.decimals));
  if (!units) return std::nullopt;
  const Int128 beyond = Int128{kMaxKey} * 2;
  return Place{std::clamp(units->floor(), -beyond, beyond) + (field.is_signed() ? kSignedZero : 0),
               units->is_whole()};
}

}  // namespace

KeySet::KeySet(std::vector<Interval> intervals) : intervals_{std::move(intervals)} {
  std::ranges::sort(intervals_);
  std::size_t kept = 0;
  for (const Interval next : intervals_) {
    if (kept != 0 && next.low <= Int128{intervals_[kept - 1].high} + 1) {
      intervals_[kept - 1].high = std::max(intervals_[kept - 1].high, next.high);
    } else {
      intervals_[kept++] = next;
    }
  }
  intervals_.resize(kept);
}

std::optional<KeySet> KeySet::where(const Filter& filter, const Node& value, Comparison comparison,
                                    const Node& constant) {
  const Field& field = filter.field_of(value);
  const Place word{value.recall == kNoRecall ? constant.word : fingerprint_of(constant.text)};
  const std::optional<Place> place = holds_words(field) ? word : place_of(field, constant);
  if (!place || (holds_words(field) && comparison.less != comparison.greater)) return std::nullopt;
  std::vector<Interval> intervals;
  const auto include = [&](Int128 low, Int128 high) {
    low = std::max<Int128>(low, place->ordered.low);
    high = std::min<Int128>(high, place->ordered.high);
    if (low <= high) intervals.push_back({static_cast<Key>(low), static_cast<Key>(high)});
  };
  if (comparison.less) include(0, place->floor - (place->is_exact ? 1 : 0));
  if (comparison.equal && place->is_exact) include(place->floor, place->floor);
  if (comparison.greater) include(place->floor + 1, kMaxKey);
  return KeySet{std::move(intervals)};
}

KeySet KeySet::starting_with(std::string_view prefix) {
  if (prefix.size() > sizeof(Key)) return {};
  const Key least = key_of_text(prefix);
  const Key rest = prefix.size() == sizeof(Key) ? 0 : kMaxKey >> (8 * prefix.size());
  return KeySet{{{least, least | rest}}};
}

bool KeySet::contains(Key key) const {
  const auto found = std::ranges::lower_bound(intervals_, key, {}, &Interval::high);
  return found != intervals_.end() && found->low <= key;
}

std::uint64_t KeySet::size() const {
  Int128 total = 0;
  for (const Interval interval : intervals_) total += Int128{interval.high - interval.low} + 1;
  return static_cast<std::uint64_t>(std::min<Int128>(total, kMaxKey));
}

KeySet KeySet::complement() const {
  KeySet result;
  Key next = 0;
  for (const Interval interval : intervals_) {
    if (interval.low > next) result.intervals_.push_back({next, interval.low - 1});
    next = interval.high + 1;
  }
  if (empty() || intervals_.back().high != kMaxKey) result.intervals_.push_back({next, kMaxKey});
  return result;
}

KeySet KeySet::intersection(const KeySet& other) const {
  KeySet result;
  auto a = intervals_.begin();
  auto b = other.intervals_.begin();
  while (a != intervals_.end() && b != other.intervals_.end()) {
    const Interval common{std::max(a->low, b->low), std::min(a->high, b->high)};
    if (common.low <= common.high) result.intervals_.push_back(common);
    ++(a->high < b->high ? a : b);
  }
  return result;
}

}  // namespace penstock::matcher
