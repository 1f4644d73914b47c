#include "matcher/trie/child_table.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace penstock::matcher {
namespace {

using Child = ChildTable::Child;

/// Never followed.
TrieNode node(std::size_t number) { return TrieNode{reinterpret_cast<Branch*>(2 * (number + 1))}; }

TEST(ChildTable, FindsEachKeyWhateverTheirStride) {
  for (const std::size_t count : {0, 1, 2, 3, 7, 100, 5'000, 100'000}) {
    for (const Key stride : {Key{1}, Key{4}, Key{1} << 32, (Key{1} << 32) + 1, Key{1} << 46}) {
      std::vector<Child> children(count);
      for (std::size_t i = 0; i < count; ++i) children[i] = {i * stride, node(i)};
      const ChildTable table{children};
      for (const Child child : children)
        ASSERT_EQ(table.find(child.key), child.node) << "stride " << stride;
      EXPECT_TRUE(table.find(count * stride).is_empty());
    }
  }
}

TEST(ChildTable, TakesNewKeysInPlaceAndShowsNoneBeforeThePatch) {
  std::mt19937_64 random{1};
  std::map<Key, TrieNode> model;
  std::vector<Child> children;
  for (Key key = 0; key < 4'000; key += 2) children.push_back({key, model[key] = node(key)});
  ChildTable table{children};
  std::size_t made = 0;
  for (std::size_t round = 0; round < 3'000; ++round) {
    std::map<Key, TrieNode> changes;
    for (int i = 0; i < 4; ++i)
      changes[random() % 4'000] = random() % 2 == 0 ? node(round) : TrieNode{};
    children.clear();
    for (const auto& [key, next] : changes) children.push_back({key, next});
    Patch patch;
    const bool is_made = table.revise(children, patch);
    for (const auto& [key, next] : changes) ASSERT_EQ(table.find(key), model[key]);
    patch.apply();
    if (!is_made) continue;
    ++made;
    for (const auto& [key, next] : changes) model[key] = next;
  }
  for (const auto& [key, wanted] : model) ASSERT_EQ(table.find(key), wanted);
  EXPECT_GT(made, 2'990);
}

}  // namespace
}  // namespace penstock::matcher
