#include "matcher/index/trie.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <tbb/parallel_for.h>

#include <algorithm>

namespace penstock::matcher {
namespace {

/// The rows that a branch must spare the average event. Where all events pass, a hash pays at
/// once. Further down it mostly misses the cache, and costs as much as sieving several blocks.
constexpr std::size_t kLeastSavingAtTop = 4;
constexpr std::size_t kLeastSavingBelow = 192;

/// An entry goes under each key that it lists. These bound how often lists can multiply it.
constexpr std::uint64_t kMaxCopies = 64;
constexpr std::uint64_t kMaxKeysInInterval = 16;

struct Group {
  std::vector<const Entry*> entries;
  std::vector<std::uint64_t> copies;  ///< how many groups each entry is in

  void add(const Entry* entry, std::uint64_t its_copies) {
    entries.push_back(entry);
    copies.push_back(its_copies);
  }
};

struct Path {
  std::uint64_t settled = 0;
  unsigned depth = 0;
};

/// The keys that an entry would go under, or null if it belongs with the rest.
const KeySet* listed_keys(const Group& group, std::size_t i, const Column& column) {
  const Condition* condition = group.entries[i]->term->find(column);
  if (condition == nullptr) return nullptr;
  const KeySet& keys = condition->keys;
  const bool is_list = keys.size() <= kMaxKeysInInterval * keys.intervals().size();
  const bool stays_few = group.copies[i] == 1 ||
                         keys.size() <= std::max<std::uint64_t>(kMaxCopies / group.copies[i], 1);
  return is_list && stays_few ? &keys : nullptr;
}

template <typename Visit>
void for_each_key(const KeySet& keys, Visit visit) {
  for (const Interval interval : keys.intervals()) {
    for (Key i = 0; i <= interval.high - interval.low; ++i) visit(interval.low + i);
  }
}

/// The rows that an event would still meet, if it is as likely to have one listed key as another.
std::size_t rows_after_branching(const Group& group, const Column& column) {
  absl::flat_hash_set<Key> distinct;
  std::size_t listed = 0;
  std::size_t rest = 0;
  for (std::size_t i = 0; i < group.entries.size(); ++i) {
    if (const KeySet* keys = listed_keys(group, i, column)) {
      for_each_key(*keys, [&](Key key) { distinct.insert(key); });
      listed += keys->size();
    } else {
      ++rest;
    }
  }
  // One more, for the events whose key nobody lists.
  return rest + listed / (distinct.size() + 1);
}

class TrieBuilder {
 public:
  explicit TrieBuilder(std::span<const Column> columns) : columns_{columns} {}

  [[nodiscard]] TrieNode node(const Group& group, Path path) const {
    if (group.entries.empty()) return {};
    if (const std::optional<ColumnId> column = best_column(group, path)) {
      return TrieNode{branch(group, path, *column)};
    }
    return TrieNode{Leaf::build(group.entries, columns_, path.settled)};
  }

  [[nodiscard]] std::optional<ColumnId> best_column(const Group& group, Path path) const {
    const std::size_t saving = path.settled == 0 ? kLeastSavingAtTop : kLeastSavingBelow;
    if (path.depth == kMaxTrieDepth || group.entries.size() <= saving) return std::nullopt;
    std::optional<ColumnId> best;
    std::size_t fewest = group.entries.size() - saving;
    for (std::size_t id = 0; id < columns_.size(); ++id) {
      if ((path.settled >> id & 1) != 0) continue;
      if (const std::size_t rows = rows_after_branching(group, columns_[id]); rows < fewest) {
        best = static_cast<ColumnId>(id);
        fewest = rows;
      }
    }
    return best;
  }

 private:
  [[nodiscard]] std::unique_ptr<Branch> branch(const Group& group, Path path, ColumnId id) const {
    absl::flat_hash_map<Key, Group> groups;
    Group rest;
    for (std::size_t i = 0; i < group.entries.size(); ++i) {
      if (const KeySet* keys = listed_keys(group, i, columns_[id])) {
        const std::uint64_t copies = group.copies[i] * keys->size();
        for_each_key(*keys, [&](Key key) { groups[key].add(group.entries[i], copies); });
      } else {
        rest.add(group.entries[i], group.copies[i]);
      }
    }

    std::vector<Branch::Child> children;
    children.reserve(groups.size());
    for (const auto& [key, members] : groups) children.push_back({.key = key});
    const Path below{path.settled | std::uint64_t{1} << id, path.depth + 1};
    tbb::parallel_for(std::size_t{0}, children.size(), [&](std::size_t i) {
      children[i].node = node(groups.at(children[i].key), below);
    });
    return std::make_unique<Branch>(id, std::move(children),
                                    node(rest, {path.settled, path.depth + 1}));
  }

  std::span<const Column> columns_;
};

std::vector<Key> keys_of(std::span<const Branch::Child> children) {
  std::vector<Key> keys(children.size());
  std::ranges::transform(children, keys.begin(), &Branch::Child::key);
  return keys;
}

Group group_of(std::span<const Entry> entries) {
  Group all;
  for (const Entry& entry : entries) all.add(&entry, 1);
  return all;
}

}  // namespace

TrieNode::~TrieNode() {
  if (is_leaf()) {
    Leaf::Free{}(&leaf());
  } else if (!is_empty()) {
    delete &branch();
  }
}

Branch::Branch(ColumnId column, std::vector<Child> children, TrieNode rest)
    : column_{column}, hash_{keys_of(children)}, table_(hash_.places()), rest_{std::move(rest)} {
  for (Child& child : children) table_[hash_.function()(child.key)] = std::move(child);
}

std::optional<ColumnId> top_column(std::span<const Entry> entries,
                                   std::span<const Column> columns) {
  return TrieBuilder{columns}.best_column(group_of(entries), {});
}

TrieNode build_trie(std::span<const Entry> entries, std::span<const Column> columns) {
  return TrieBuilder{columns}.node(group_of(entries), {});
}

}  // namespace penstock::matcher
