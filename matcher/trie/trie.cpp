#include "matcher/trie/trie.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>

#include <algorithm>
#include <mutex>

#include "matcher/parallel.h"
#include "matcher/trie/leaf.h"
#include "matcher/trie/strategy.h"

namespace penstock::matcher {
namespace {

using Child = ChildTable::Child;

/// Less work is done sooner than other threads would wake.
constexpr std::size_t kLeastEntriesInParallel = 1024;

void for_each_part(std::size_t parts, std::size_t entries,
                   absl::FunctionRef<void(std::size_t)> work) {
  if (entries >= kLeastEntriesInParallel) return in_parallel(parts, work);
  for (std::size_t part = 0; part < parts; ++part) work(part);
}

/// Owns a node and all under it.
class Subtree {
 public:
  explicit Subtree(TrieNode top) : top_{top} {}
  Subtree(Subtree&& other) noexcept : top_{std::exchange(other.top_, {})} {}
  ~Subtree() { destroy(top_); }

 private:
  TrieNode top_;
};

/// An entry comes once for each leaf that has it.
void gather_entries(TrieNode node, std::vector<Entry>& into) {
  if (node.is_leaf()) {
    for (const Row& row : node.leaf().rows()) into.push_back({row.term, row.rule});
  } else if (!node.is_empty()) {
    for_each_child(node.branch(), [&](TrieNode child) { gather_entries(child, into); });
  }
}

/// A delta as it falls on the parts of one branch.
template <typename Parts>
struct Split {
  Parts parts;
  Delta rest;
};

using KeySplit = Split<absl::flat_hash_map<Key, Delta>>;
using RangeSplit = Split<std::array<Delta, RangeBranch::kMaxChildren>>;

using Side = std::vector<Entry> Delta::*;
constexpr std::array<Side, 2> kSides{&Delta::added, &Delta::removed};

KeySplit split_by_key(const Delta& delta, ColumnId column, const TriePath& path) {
  KeySplit split;
  for (const Side side : kSides) {
    for (const Entry& entry : delta.*side) {
      const std::optional<PackedCondition> keys = entry.term.find(column);
      if (!keys || !path.lists(entry.term, *keys)) {
        (split.rest.*side).push_back(entry);
        continue;
      }
      for (std::size_t i = 0; i < keys->count(); ++i)
        (split.parts[(*keys)[i]].*side).push_back(entry);
    }
  }
  return split;
}

/// Also widens the hulls to take what is added.
RangeSplit split_by_range(const Delta& delta, RangeBranch& branch) {
  RangeSplit split;
  for (const Side side : kSides) {
    for (const Entry& entry : delta.*side) {
      const std::optional<Arc> arc = branch.arc_of(entry);
      const std::size_t child = arc ? branch.child_for(entry, *arc) : 0;
      Delta& part = arc ? split.parts.at(child) : split.rest;
      if (arc && side == &Delta::added) {
        const bool is_first = branch.children.at(child).is_empty() && part.added.empty();
        Arc& hull = branch.hulls.at(child);
        hull = is_first ? *arc : RangeBranch::hull_of(hull, *arc);
      }
      (part.*side).push_back(entry);
    }
  }
  return split;
}

Branch::Census counted(Branch::Census census, const Delta& delta, const Delta& rest) {
  census.entries += delta.added.size() - delta.removed.size();
  census.in_rest += rest.added.size() - rest.removed.size();
  return census;
}

/// Makes the nodes for a change. Building is the revision of nothing.
class Reviser {
 public:
  Reviser(const Columns& columns, Patch& patch) : columns_{columns}, patch_{patch} {}

  /// What is to stand in the node's place, which may be the node itself.
  TrieNode revise(TrieNode node, const Delta& delta, const TriePath& path) {
    if (delta.size() == 0) return node;
    if (node.is_empty()) return build(delta, path);
    if (node.is_leaf()) return rebuild(node, delta, path);

    Branch& branch = node.branch();
    const Branch::Census& census = branch.census;
    if (has_outgrown(census.when_built,
                     census.entries + delta.added.size() - delta.removed.size())) {
      return rebuild(node, delta, path);
    }
    // A branch may not outlast the entries under its children, as its column may then go.
    const auto stays_useful = [&](const Delta& rest) {
      const Branch::Census after = counted(census, delta, rest);
      return after.entries > after.in_rest;
    };
    if (branch.test.method == Branch::Method::kRanges) {
      auto copy = std::make_unique<RangeBranch>(static_cast<RangeBranch&>(branch));
      const auto split = split_by_range(delta, *copy);
      if (!stays_useful(split.rest)) return rebuild(node, delta, path);
      retire(std::unique_ptr<Branch, FreeNode>{&branch});
      return fill(std::move(copy), delta, split, path);
    }
    const auto split = split_by_key(delta, branch.test.column, path);
    if (!stays_useful(split.rest)) return rebuild(node, delta, path);
    return revise_keys(static_cast<KeyBranch&>(branch), delta, split, path);
  }

 private:
  TrieNode build(const Delta& all, const TriePath& path) {
    if (all.added.empty()) return {};
    const std::optional<Branch::Test> test = choose_test(all.added, columns_, path);
    if (!test) return TrieNode{Leaf::build(all.added, columns_, path).release()};
    Branch common{.test = *test, .census = {.when_built = all.size()}};

    if (test->method == Branch::Method::kRanges) {
      auto branch = std::make_unique<RangeBranch>(RangeBranch{common});
      std::vector<Entry> ranged;
      std::ranges::copy_if(all.added, std::back_inserter(ranged),
                           [&](const Entry& entry) { return branch->arc_of(entry).has_value(); });
      choose_cuts(*branch, ranged);
      const RangeSplit split = split_by_range(all, *branch);
      return fill(std::move(branch), all, split, path);
    }
    const KeySplit split = split_by_key(all, test->column, path);
    common.census = counted(common.census, all, split.rest);
    common.rest = build(split.rest, path);
    return TrieNode{new KeyBranch{
        common, revised_children(nullptr, split, path.under_key_of(test->column), all.size())}};
  }

  TrieNode rebuild(TrieNode node, const Delta& delta, const TriePath& path) {
    Delta all;
    gather_entries(node, all.added);
    absl::flat_hash_set<const std::byte*> left_out;
    for (const Entry& entry : delta.removed) left_out.insert(entry.term.place());
    std::erase_if(all.added, [&](const Entry& entry) {
      const std::byte* term = entry.term.place();
      return node.is_leaf() ? left_out.contains(term) : !left_out.insert(term).second;
    });
    all.added.insert(all.added.end(), delta.added.begin(), delta.added.end());
    retire(Subtree{node});
    return build(all, path);
  }

  /// The branch is not in the worker's sight yet.
  TrieNode fill(std::unique_ptr<RangeBranch> branch, const Delta& delta, const RangeSplit& split,
                const TriePath& path) {
    for_each_part(branch->count, delta.size(), [&](std::size_t i) {
      branch->children.at(i) =
          revise(branch->children.at(i), split.parts.at(i), path.under_range());
    });
    branch->rest = revise(branch->rest, split.rest, path);
    branch->census = counted(branch->census, delta, split.rest);
    return TrieNode{branch.release()};
  }

  TrieNode revise_keys(KeyBranch& branch, const Delta& delta, const KeySplit& split,
                       const TriePath& path) {
    std::vector<Child> children = revised_children(
        &branch.children, split, path.under_key_of(branch.test.column), delta.size());
    const TrieNode rest = revise(branch.rest, split.rest, path);
    branch.census = counted(branch.census, delta, split.rest);
    if (const std::scoped_lock turn{mutex_}; branch.children.revise(children, patch_)) {
      if (rest != branch.rest) patch_.write(branch.rest, rest);
      return TrieNode{&branch};
    }
    std::ranges::copy_if(branch.children.places(), std::back_inserter(children),
                         [&](const Child& child) { return !split.parts.contains(child.key); });
    std::erase_if(children, [](const Child& child) { return child.node.is_empty(); });
    retire(std::unique_ptr<Branch, FreeNode>{&branch});
    return TrieNode{new KeyBranch{{branch.test, rest, branch.census}, children}};
  }

  /// `table` is null for a new branch.
  std::vector<Child> revised_children(const ChildTable* table, const KeySplit& split,
                                      const TriePath& below, std::size_t entries) {
    std::vector<Child> children;
    children.reserve(split.parts.size());
    for (const auto& [key, part] : split.parts)
      children.push_back({key, table != nullptr ? table->find(key) : TrieNode{}});
    for_each_part(children.size(), std::max(entries, children.size()), [&](std::size_t i) {
      children[i].node = revise(children[i].node, split.parts.at(children[i].key), below);
    });
    return children;
  }

  template <typename Owner>
  void retire(Owner owner) {
    const std::scoped_lock turn{mutex_};
    patch_.retire(std::move(owner));
  }

  const Columns& columns_;
  std::mutex mutex_;  ///< guards the patch
  Patch& patch_;
};

}  // namespace

Trie::~Trie() { destroy(latest_); }

void Trie::rebuild(std::span<const Entry> entries, const Columns& columns, Patch& patch) {
  patch.retire(Subtree{std::exchange(latest_, {})});
  latest_ = Reviser{columns, patch}.revise({}, {.added = {entries.begin(), entries.end()}}, {});
  patch.write(live_, latest_);
}

void Trie::revise(const Delta& delta, const Columns& columns, Patch& patch) {
  const TrieNode next = Reviser{columns, patch}.revise(latest_, delta, {});
  if (std::exchange(latest_, next) != next) patch.write(live_, next);
}

}  // namespace penstock::matcher
