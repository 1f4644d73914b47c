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

constexpr Key kSpaces = 0x2020'2020'2020'2020;

/// Turns the windows that a recipe names into keys.
HWY_INLINE void cook(const QuadRecipe& recipe, Key* quad) {
  const hn::CappedTag<Key, kQuad> words;
  for (std::size_t i = 0; i < kQuad; i += hn::Lanes(words)) {
#if HWY_TARGET == HWY_SCALAR
    const auto window = std::bit_cast<std::array<std::uint8_t, 8>>(quad[i]);
    auto picks = std::bit_cast<std::array<std::uint8_t, 8>>(recipe.shuffle[i]);
    for (std::uint8_t& pick : picks) pick = pick >= 0x80 ? 0 : window[pick % 8];
    const Key word = std::bit_cast<Key>(picks);
    const Key padding = recipe.is_text[i] & padding_of(word);
    quad[i] = ((word & ~padding) ^ recipe.sign[i]) + recipe.bias[i];
#else
    const hn::Repartition<std::uint8_t, decltype(words)> bytes;
    const auto word =
        hn::TableLookupBytesOr0(hn::Load(words, &quad[i]), hn::Load(words, &recipe.shuffle[i]));
    // Subtracting 1 turns the bytes below the last letter, and only those, into all ones.
    const auto letters = hn::AndNot(hn::Set(words, kSpaces), word);
    const auto below = hn::AndNot(letters, hn::Sub(letters, hn::Set(words, 1)));
    const auto is_padding = hn::Eq(hn::BitCast(bytes, below), hn::Set(bytes, 0xFF));
    const auto padding = hn::And(hn::BitCast(words, hn::VecFromMask(bytes, is_padding)),
                                 hn::Load(words, &recipe.is_text[i]));
    const auto key = hn::Xor(hn::AndNot(padding, word), hn::Load(words, &recipe.sign[i]));
    hn::Store(hn::Add(key, hn::Load(words, &recipe.bias[i])), words, &quad[i]);
#endif
  }
}

void read_quad(std::span<const schemas::Event> events, const QuadRecipe* recipes,
               std::size_t first_column, BurstKeys& keys) {
  // Two passes, because a vector that is loaded just after its words are stored must wait for them.
  std::array<const QuadRecipe*, kBurst> chosen;
  for (std::size_t event = 0; event < events.size(); ++event) {
    const QuadRecipe* recipe = chosen[event] = recipes + events[event].layout->index;
    const Bytes bytes = events[event].bytes;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kQuad; ++i) {
      keys.of_event[event][first_column + i] = schemas::window_of(bytes, recipe->window[i]);
    }
  }
  for (std::size_t event = 0; event < events.size(); ++event) {
    cook(*chosen[event], &keys.of_event[event][first_column]);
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
  for (ColumnId id = 0; id < columns_.size(); ++id) {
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

void KeyReader::read(std::span<const schemas::Event> events, BurstKeys& keys) const {
  for (std::size_t quad = 0; quad < recipes_.size(); ++quad) {
    HWY_DYNAMIC_DISPATCH(read_quad)(events, recipes_[quad].data(), quad * kQuad, keys);
  }
  for (const ColumnId column : times_of_day_) wrap_to_day(column, events, keys);
  if (looked_up_ == kSpareColumn) return;
  const std::size_t column = looked_up_;
  for (std::size_t i = 0; i < events.size(); ++i) {
    keys.of_event[i][column] = load_big<Key>(events[i].resolved_text.data());
  }
}

void KeyReader::wrap_to_day(ColumnId column, std::span<const schemas::Event> events,
                            BurstKeys& keys) const {
  const Field& field = schema_.fields[columns_[column].field];
  for (std::size_t i = 0; i < events.size(); ++i) {
    if ((present(events[i]) >> column & 1) == 0) continue;
    Key& key = keys.of_event[i][column];
    key = field.kind == Field::Kind::kSigned
              ? kSignedZero + static_cast<Key>(
                                  time_of_day(field, static_cast<std::int64_t>(key - kSignedZero)))
              : time_of_day(field, key);
  }
}

}  // namespace penstock::matcher
#endif
