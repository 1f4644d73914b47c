#include "matcher/text/lexicon.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <unordered_set>

#include "matcher/language/key_set.h"

namespace penstock::matcher {
namespace {

/// A change to more slots makes a new table, so that the worker has only one word to store.
constexpr std::size_t kMaxSlotsPatched = 1024;
constexpr std::size_t kNowhere = ~std::size_t{0};

std::uint64_t hash_of(Key parent, std::string_view piece) {
  return XXH3_64bits_withSeed(piece.data(), piece.size(), parent);
}

std::uint32_t check_of(std::uint64_t hash) { return static_cast<std::uint32_t>(hash >> 32); }

}  // namespace

Key Lexicon::prefix(std::string_view text) {
  Key key = kPrefixes;
  for (const char& letter : text) key = intern(key, {&letter, 1});
  return key;
}

Key Lexicon::topic(std::string_view pattern) {
  Key key = kTopics;
  for (Levels levels{pattern}; !levels.at_end();) key = intern(key, levels.take());
  return key;
}

Key Lexicon::intern(Key parent, std::string_view piece) {
  Name name{parent, piece};
  if (const Entries::Item* known = entries_.find(name)) return key_of(known->id);
  if (parent % 2 == 0) use(parent, 1);
  return key_of(fresh_.emplace_back(entries_.add(std::move(name), kNowhere).id));
}

void Lexicon::commit(Patch& patch) {
  std::vector<std::size_t> vacated;
  entries_.sweep([&](auto gone) {
    if (const Key parent = gone.key().first; parent % 2 == 0) use(parent, -1);
    if (gone.mapped().value == kNowhere) return;
    vacated.push_back(gone.mapped().value);
    patch.retire(std::move(gone));
  });
  std::erase_if(fresh_, [&](Entries::Id id) { return entries_.all()[id] == nullptr; });

  std::vector<Slot>& slots = table_.latest().slots;
  if (vacated.size() + fresh_.size() > kMaxSlotsPatched ||
      slots_used_ + fresh_.size() > slots.size() / 2) {
    rebuild(patch);
  } else {
    for (const std::size_t place : vacated) patch.write(slots[place].name, nullptr);
    insert_fresh(patch);
  }
  fresh_ = {};
}

void Lexicon::rebuild(Patch& patch) {
  auto table = std::make_unique<Table>();
  std::vector<Slot>& slots = table->slots;
  slots.resize(std::bit_ceil(3 * entries_.size() + 1));
  for (Entries::Item* entry : entries_.all()) {
    if (entry == nullptr) continue;
    const std::uint64_t hash = hash_of(entry->name->first, entry->name->second);
    std::size_t& place = entry->value = hash % slots.size();
    while (slots[place].key != 0) place = (place + 1) % slots.size();
    slots[place] = {entry->name, key_of(entry->id), check_of(hash)};
    table->longest = std::max(table->longest, entry->name->second.size());
  }
  slots_used_ = entries_.size();
  table_.replace(std::move(table), patch);
}

void Lexicon::insert_fresh(Patch& patch) {
  Table& table = table_.latest();
  std::unordered_set<std::size_t> taken;
  std::size_t longest = table.longest;
  for (const Entries::Id id : fresh_) {
    Entries::Item& entry = entries_[id];
    const std::uint64_t hash = hash_of(entry.name->first, entry.name->second);
    std::size_t& place = entry.value = hash % table.slots.size();
    while (table.slots[place].name != nullptr || !taken.insert(place).second) {
      place = (place + 1) % table.slots.size();
    }
    slots_used_ += table.slots[place].key == 0 ? 1 : 0;
    patch.write(table.slots[place], {entry.name, key_of(id), check_of(hash)});
    longest = std::max(longest, entry.name->second.size());
  }
  if (longest != table.longest) patch.write(table.longest, longest);
}

Key Lexicon::find(Key parent, std::string_view piece) const {
  const Table& table = table_.live();
  if (piece.size() > table.longest) return kOtherWord;
  const std::uint64_t hash = hash_of(parent, piece);
  for (std::size_t place = hash;; ++place) {
    const Slot& slot = table.slots[place & (table.slots.size() - 1)];
    if (slot.key == 0) return kOtherWord;
    if (slot.check == check_of(hash) && slot.name != nullptr && slot.name->first == parent &&
        slot.name->second == piece) {
      return slot.key;
    }
  }
}

void Lexicon::find_prefixes(std::string_view text, Visit visit) const {
  Key key = kPrefixes;
  for (const char& letter : text) {
    key = find(key, {&letter, 1});
    if (key == kOtherWord) return;
    visit(key);
  }
}

void Lexicon::find_topics(std::string_view topic, Visit visit) const {
  find_topics(kTopics, Levels{topic}, visit);
}

void Lexicon::find_topics(Key parent, Levels levels, Visit visit) const {
  if (parent == kOtherWord) return;
  if (levels.at_end()) return visit(parent);
  if (const Key all_below = find(parent, kAnyLevels); all_below != kOtherWord) visit(all_below);
  const std::string_view level = levels.take();
  find_topics(find(parent, kAnyLevel), levels, visit);
  if (level != kAnyLevel && level != kAnyLevels) find_topics(find(parent, level), levels, visit);
}

}  // namespace penstock::matcher
