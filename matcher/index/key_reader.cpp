#include "matcher/index/key_reader.h"

#include <algorithm>
#include <bit>

#include "matcher/text/lexicon.h"
#include "schemas/ndr/description/traits.h"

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
HWY_INLINE auto load_windows(Words words, const std::byte* event, const std::uint32_t* window) {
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

using schemas::Event;
using schemas::Field;
using schemas::Presence;
using schemas::Slot;

std::uint64_t bit_of(std::size_t lane) { return std::uint64_t{1} << lane; }

/// Whether moving whole bytes and extending a sign gives the raw key.
bool has_recipe(const Field& field, const Slot& slot) {
  return slot.presence == Presence::kPresent && !slot.is_bit_field && !field.is_mixed &&
         !holds_words(field) &&
         (field.kind != Field::Kind::kFloat || slot.type->size == sizeof(double));
}

void add_to_recipe(QuadRecipe& recipe, std::size_t lane, const Field& field, const Slot& slot) {
  const bool is_text = field.kind == Field::Kind::kText;
  const std::size_t size = slot.type->size;
  auto picks = std::bit_cast<std::array<std::uint8_t, sizeof(Key)>>(QuadRecipe::kNoBytes);
  for (std::size_t i = 0; i < size; ++i) {
    const std::size_t in_word = slot.shift / 8 + i;
    const std::size_t in_window = slot.is_big_endian ? sizeof(Key) - 1 - in_word : in_word;
    // A byte shuffle works within 16 bytes, which are two windows.
    picks.at(is_text ? sizeof(Key) - 1 - i : i) =
        static_cast<std::uint8_t>(lane % 2 * sizeof(Key) + in_window);
  }
  recipe.window.at(lane) = slot.window;
  recipe.shuffle.at(lane) = std::bit_cast<Key>(picks);
  recipe.is_text.at(lane) = is_text ? kMaxKey : 0;
  if (ndr::is_signed(*slot.type)) recipe.sign.at(lane) = Key{1} << (8 * size - 1);
  if (field.is_signed()) recipe.bias.at(lane) = kSignedZero - recipe.sign.at(lane);
}

bool needs_refining(const Field& field, const Column& column) {
  return column.aspect == Column::Aspect::kTimeOfDay || field.kind == Field::Kind::kFloat ||
         field.kind == Field::Kind::kBoolean;
}

/// Calls `use` with the function that makes keys of a column's raw keys. A float's raw key is a
/// double's bits, and a boolean's is anything but 0 for true.
template <typename Use>
auto with_refiner(const Field& field, Use use) {
  if (field.kind == Field::Kind::kFloat) {
    return use([](Key raw) { return key_of_real(std::bit_cast<double>(raw)); });
  }
  if (field.kind == Field::Kind::kBoolean) return use([](Key raw) { return Key{raw != 0}; });
  const schemas::TimeOfDay time_of_day{field};
  if (!field.is_signed()) return use(time_of_day);
  return use([=](Key raw) {
    return kSignedZero +
           static_cast<Key>(time_of_day(static_cast<std::int64_t>(raw - kSignedZero)));
  });
}

}  // namespace

KeyReader::KeyReader(const schemas::Schema& schema, std::span<const schemas::BindingPtr> senders,
                     const Lexicon& lexicon, Columns columns)
    : schema_{schema}, lexicon_{lexicon}, columns_{std::move(columns)} {
  std::vector<const schemas::Layout*> layouts;
  for (const schemas::Layout& layout : schema.declared->layouts) layouts.push_back(&layout);
  for (const schemas::BindingPtr& sender : senders) {
    for (const schemas::Layout& layout : sender->layouts) layouts.push_back(&layout);
  }
  const std::size_t count = std::ranges::max(layouts, {}, &schemas::Layout::index)->index + 1;
  fixed_.resize(count, bit_of(kSpareLane));
  varying_.resize(count);

  for (std::size_t lane = 0; lane < columns_.by_lane.size(); ++lane) {
    if (columns_.by_lane[lane] == kNoColumn) continue;
    const Column& column = column_in(lane);
    if (column.recall == kNoRecall && schema.is_looked_up(column.path.field)) {
      looked_up_bit_ = bit_of(lane);
      continue;
    }
    if (needs_refining(field_at(schema, column.path), column))
      refined_.push_back(static_cast<Lane>(lane));
    recipes_.resize(lane / kQuad + 1, std::vector<QuadRecipe>(count));
  }
  for (const schemas::Layout* layout : layouts) add_layout(*layout);
}

void KeyReader::add_layout(const schemas::Layout& layout) {
  for (std::size_t lane = 0; lane < columns_.by_lane.size(); ++lane) {
    if (columns_.by_lane[lane] == kNoColumn || bit_of(lane) == looked_up_bit_) continue;
    const Column& column = column_in(lane);
    const Field& field = field_at(schema_, column.path);
    const Slot slot =
        column.recall == kNoRecall ? layout.slot(column.path) : Slot{Presence::kVaries};
    if (has_recipe(field, slot)) {
      add_to_recipe(recipes_[lane / kQuad][layout.index], lane % kQuad, field, slot);
      fixed_[layout.index] |= bit_of(lane);
    } else if (slot.presence != Presence::kAbsent) {
      varying_[layout.index] |= bit_of(lane);
      any_varies_ = true;
    }
  }
}

BurstKeys KeyReader::read(const Burst& burst, Scratch& scratch) const {
  const std::span<const Event> events = burst.events;
  const BurstKeys keys{scratch.keys.front().data(), round_up(columns_.by_lane.size(), kQuad)};
  for (std::size_t quad = 0; quad < recipes_.size(); ++quad) {
    const BurstKeys of_quad{keys.first + quad * kQuad, keys.stride};
    HWY_DYNAMIC_DISPATCH(read_quad)(events, recipes_[quad].data(), of_quad);
  }
  for (const Lane lane : refined_) refine(lane, events, keys);
  std::fill_n(scratch.found.begin(), events.size(), 0);
  if (any_varies_) find_varying(burst, keys, scratch);

  if (looked_up_bit_ == 0) return keys;
  const auto lane = static_cast<std::size_t>(std::countr_zero(looked_up_bit_));
#pragma GCC unroll 4
  for (std::size_t i = 0; i < events.size(); ++i) {
    keys.of(i)[lane] = load_big<Key>(events[i].resolved_text.data());
  }
  return keys;
}

void KeyReader::refine(Lane lane, std::span<const Event> events, BurstKeys keys) const {
  with_refiner(schema_.fields[column_in(lane).path.field], [=, this](auto refined) {
    const std::uint64_t* const fixed = fixed_.data();
    Key* key = keys.first + lane;
    for (const Event& event : events) {
      if ((fixed[event.layout->index] & bit_of(lane)) != 0) *key = refined(*key);
      key += keys.stride;
    }
  });
}

void KeyReader::find_varying(const Burst& burst, BurstKeys keys, Scratch& scratch) const {
  for (std::size_t i = 0; i < burst.events.size(); ++i) {
    for (std::uint64_t rest = varying_[burst.events[i].layout->index]; rest != 0;
         rest &= rest - 1) {
      const auto lane = static_cast<std::size_t>(std::countr_zero(rest));
      if (const std::optional<Key> key = key_of(column_in(lane), burst, i)) {
        keys.of(i)[lane] = *key;
        scratch.found[i] |= bit_of(lane);
      }
    }
  }
}

std::optional<Key> KeyReader::key_of(const Column& column, const Burst& burst,
                                     std::size_t event) const {
  const Field& field = field_at(schema_, column.path);
  if (numbers_words(schema_, column)) {
    const std::optional<std::string_view> text = read_text(field, column.path, burst.events[event]);
    return text ? std::optional{lexicon_.find_word(*text)} : std::nullopt;
  }
  const std::optional<Key> key = column.recall == kNoRecall
                                     ? read_key(field, column.path, burst.events[event])
                                     : burst.recollections_of(event)[column.recall];
  if (!key || column.aspect != Column::Aspect::kTimeOfDay) return key;
  return with_refiner(field, [&](auto refined) { return refined(*key); });
}

}  // namespace penstock::matcher
#endif
