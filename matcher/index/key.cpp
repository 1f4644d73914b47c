#include "matcher/index/key.h"

#include <algorithm>
#include <bit>

namespace penstock::matcher {
namespace {

using schemas::Event;
using schemas::Field;
using schemas::Slot;

// Added to a signed value, so that the negative ones sort first.
constexpr Key kSignBit = Key{1} << 63;

/// Clears the trailing spaces and NULs of eight characters, the first of which is the top byte.
Key without_padding(Key text) {
  const Key letters = text & ~Key{0x2020'2020'2020'2020};
  const int padding = std::countr_zero(letters | kSignBit) & ~7;
  return letters == 0 ? 0 : text >> padding << padding;
}

std::int64_t signed_value(const Event& event, schemas::FieldId field, std::endian order) {
  const unsigned spare = event.layout->slots[field].spare_bits;
  return static_cast<std::int64_t>(event.bits(field, order) << spare) >> spare;
}

/// Where a constant falls among keys: on `floor`, or between it and the next.
struct Place {
  Int128 floor = 0;
  bool is_exact = true;
};

std::optional<Place> place_of(const Field& field, const Node& constant) {
  if (field.kind == Field::Kind::kText) {
    if (field.size > sizeof(Key)) return std::nullopt;
    return Place{key_of_text(constant.text), constant.text.size() <= sizeof(Key)};
  }
  const auto units = divide(constant.number, decimal(1, field.decimals));
  if (!units) return std::nullopt;
  const Int128 beyond = Int128{kMaxKey} * 2;
  return Place{std::clamp(units->floor(), -beyond, beyond) +
                   (field.kind == Field::Kind::kSigned ? kSignBit : 0),
               units->is_whole()};
}

}  // namespace

Key key_of_text(std::string_view text) {
  std::array<std::byte, sizeof(Key)> padded{};
  std::ranges::copy(bytes_of(text.substr(0, sizeof(Key))), padded.begin());
  return load_big<Key>(padded.data());
}

void read_keys(const schemas::Schema& schema, Column column, std::span<const Event> events,
               Key* keys) {
  // Each kind of field has a loop of its own, with no test of the kind inside it.
  const auto fill = [&](auto key_of) { std::ranges::transform(events, keys, key_of); };
  const schemas::FieldId id = column.field;
  const Field& field = schema.fields[id];
  const std::endian order = schema.byte_order;

  if (schema.lookup && id == schema.lookup->field) {
    fill([](const Event& event) {
      return without_padding(load_big<Key>(event.resolved_text.data()));
    });
  } else if (field.kind == Field::Kind::kText) {
    fill([=](const Event& event) {
      const Slot slot = event.layout->slots[id];
      return without_padding(event.word(slot) >> slot.spare_bits << slot.spare_bits);
    });
  } else if (field.kind == Field::Kind::kSigned) {
    const std::int64_t day = column.time_of_day ? ticks_in_a_day(field) : 0;
    fill([=](const Event& event) {
      const std::int64_t value = signed_value(event, id, order);
      return static_cast<Key>(day == 0 ? value : (value % day + day) % day) + kSignBit;
    });
  } else if (column.time_of_day) {
    const auto day = static_cast<Key>(ticks_in_a_day(field));
    fill([=](const Event& event) { return event.bits(id, order) % day; });
  } else if (order == std::endian::big) {
    fill([=](const Event& event) { return event.bits(id, std::endian::big); });
  } else {
    fill([=](const Event& event) { return event.bits(id, std::endian::little); });
  }
}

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

std::optional<KeySet> KeySet::where(const Field& field, Comparison comparison,
                                    const Node& constant) {
  const std::optional<Place> place = place_of(field, constant);
  if (!place) return std::nullopt;
  std::vector<Interval> intervals;
  const auto include = [&](Int128 low, Int128 high) {
    low = std::max<Int128>(low, 0);
    high = std::min<Int128>(high, kMaxKey);
    if (low <= high) intervals.push_back({static_cast<Key>(low), static_cast<Key>(high)});
  };
  if (comparison.less) include(0, place->floor - (place->is_exact ? 1 : 0));
  if (comparison.equal && place->is_exact) include(place->floor, place->floor);
  if (comparison.greater) include(place->floor + 1, kMaxKey);
  return KeySet{std::move(intervals)};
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
