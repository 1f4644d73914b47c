#include "matcher/index/key_reader.h"

#include <algorithm>
#include <bit>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "matcher/index/key_reader.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace penstock::matcher::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET == HWY_SCALAR

HWY_INLINE void read_keys(const std::byte* event, const QuadRecipe& recipe, Key* keys) {
  for (std::size_t i = 0; i < kQuad; ++i) {
    auto picks = std::bit_cast<std::array<std::uint8_t, sizeof(Key)>>(recipe.shuffle[i]);
    for (std::uint8_t& pick : picks) {
      pick = pick >= 0x80 ? 0
                          : static_cast<std::uint8_t>(event[recipe.window[i] + pick % sizeof(Key)]);
    }
    const auto word = std::bit_cast<Key>(picks);
    keys[i] = ((word & ~(recipe.is_text[i] & padding_of(word))) ^ recipe.sign[i]) + recipe.bias[i];
  }
}

#else

template <typename Words>
HWY_INLINE auto load_windows(Words words, const std::byte* event, const std::uint16_t* window) {
  if constexpr (hn::MaxLanes(Words{}) == 2) {
    return hn::InterleaveLower(words,
                               hn::Set(words, load<Key>(event + window[0], std::endian::native)),
                               hn::Set(words, load<Key>(event + window[1], std::endian::native)));
  } else {
    const hn::Half<Words> half;
    return hn::Combine(words, load_windows(half, event, window + 2),
                       load_windows(half, event, window));
  }
}

HWY_INLINE void read_keys(const std::byte* event, const QuadRecipe& recipe, Key* keys) {
  const hn::CappedTag<Key, kQuad> words;
  const hn::Repartition<std::uint8_t, decltype(words)> bytes;
  for (std::size_t i = 0; i < kQuad; i += hn::Lanes(words)) {
    const auto word = hn::TableLookupBytesOr0(load_windows(words, event, &recipe.window[i]),
                                              hn::Load(words, &recipe.shuffle[i]));
    // Subtracting 1 turns the bytes below the last letter, and only those, into all ones.
    const auto letters = hn::AndNot(hn::Set(words, kSpaces), word);
    const auto below = hn::AndNot(letters, hn::Sub(letters, hn::Set(words, 1)));
    const auto is_padding = hn::Eq(hn::BitCast(bytes, below), hn::Set(bytes, 0xFF));
    const auto padding = hn::And(hn::BitCast(words, hn::VecFromMask(bytes, is_padding)),
                                 hn::Load(words, &recipe.is_text[i]));
    const auto key = hn::Xor(hn::AndNot(padding, word), hn::Load(words, &recipe.sign[i]));
    hn::Store(hn::Add(key, hn::Load(words, &recipe.bias[i])), words, &keys[i]);
  }
}

#endif

void read_quad(std::span<const schemas::Event> events, const QuadRecipe* recipes, BurstKeys keys) {
  Key* next = keys.first;
  for (const schemas::Event& event : events) {
    const std::byte* bytes = event.bytes.data();
    std::uint64_t padded = 0;
    if (event.bytes.size() < sizeof padded) [[unlikely]] {
      padded = schemas::window_of(event.bytes, 0);
      bytes = reinterpret_cast<const std::byte*>(&padded);
    }
    read_keys(bytes, recipes[event.layout->index], next);
    next += keys.stride;
  }
}

}  // namespace penstock::matcher::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace penstock::matcher {

HWY_EXPORT(read_quad);

namespace {

using schemas::Field;

void add_to_recipe(QuadRecipe& recipe, std::size_t lane, const Field& field, schemas::Slot slot,
                   std::endian order) {
  const bool is_text = field.kind == Field::Kind::kText;
  // A byte shuffle works within 16 bytes, which are two windows.
  const std::size_t start = lane % 2 * sizeof(Key) + slot.offset - slot.window;
  std::array<std::uint8_t, sizeof(Key)> picks{};
  picks.fill(0x80);
  for (std::size_t i = 0; i < slot.size; ++i) {
    const std::size_t in_integer = order == std::endian::big ? slot.size - 1 - i : i;
    picks.at(is_text ? sizeof(Key) - 1 - i : in_integer) = static_cast<std::uint8_t>(start + i);
  }
  recipe.window.at(lane) = slot.window;
  recipe.shuffle.at(lane) = std::bit_cast<Key>(picks);
  recipe.is_text.at(lane) = is_text ? kMaxKey : 0;
  if (field.kind == Field::Kind::kSigned && slot.size != 0) {
    recipe.sign.at(lane) = Key{1} << (8 * slot.size - 1);
    recipe.bias.at(lane) = kSignedZero - recipe.sign.at(lane);
  }
}

}  // namespace

KeyReader::KeyReader(const schemas::Schema& schema, std::vector<Column> columns)
    : schema_{schema},
      columns_{std::move(columns)},
      columns_of_layout_(schema.layouts.size(), std::uint64_t{1} << kSpareColumn) {
  for (ColumnId id = 0; id < static_cast<ColumnId>(columns_.size()); ++id) {
    const schemas::FieldId field = columns_[id].field;
    if (schema.lookup && field == schema.lookup->field) {
      looked_up_ = id;
      continue;
    }
    if (columns_[id].time_of_day) times_of_day_.push_back(id);
    recipes_.resize(id / kQuad + 1, std::vector<QuadRecipe>(schema.layouts.size()));
    for (const schemas::Layout& layout : schema.layouts) {
      add_to_recipe(recipes_.back()[layout.index], id % kQuad, schema.fields[field],
                    layout.slots[field], schema.byte_order);
      if (layout.has(field)) columns_of_layout_[layout.index] |= std::uint64_t{1} << id;
    }
  }
}

BurstKeys KeyReader::read(std::span<const schemas::Event> events,
                          BurstKeys::Storage& storage) const {
  const BurstKeys keys{storage.front().data(), (columns_.size() + kQuad - 1) / kQuad * kQuad};
  for (std::size_t quad = 0; quad < recipes_.size(); ++quad) {
    const BurstKeys of_quad{keys.first + quad * kQuad, keys.stride};
    HWY_DYNAMIC_DISPATCH(read_quad)(events, recipes_[quad].data(), of_quad);
  }
  for (const ColumnId column : times_of_day_) wrap_to_day(column, events, keys);
  if (looked_up_ == kSpareColumn) return keys;
  const std::size_t column = looked_up_;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < events.size(); ++i) {
    keys.of(i)[column] = load_big<Key>(events[i].resolved_text.data());
  }
  return keys;
}

void KeyReader::wrap_to_day(ColumnId column, std::span<const schemas::Event> events,
                            BurstKeys keys) const {
  const Field& field = schema_.fields[columns_[column].field];
  for (std::size_t i = 0; i < events.size(); ++i) {
    if ((present(events[i]) >> column & 1) == 0) continue;
    Key& key = keys.of(i)[column];
    key = field.kind == Field::Kind::kSigned
              ? kSignedZero + static_cast<Key>(
                                  time_of_day(field, static_cast<std::int64_t>(key - kSignedZero)))
              : time_of_day(field, key);
  }
}

}  // namespace penstock::matcher
#endif
