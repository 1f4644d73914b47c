#pragma once

#include <absl/hash/hash.h>

#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

namespace penstock::matcher {

/// Gives each distinct name a small number and a value, for as long as something uses it.
///
/// Looking a name up does not count as using it, so work that is given up halfway needs no undoing.
/// Nothing goes, and no number is given out again, before `sweep`.
template <typename Name, typename Value, typename Hash = absl::Hash<Name>>
class Register {
 public:
  using Id = std::uint32_t;

  struct Item {
    const Name* name = nullptr;  ///< stays where it is
    Id id = 0;
    std::int64_t uses = 0;
    Value value{};
  };

  [[nodiscard]] std::size_t size() const { return items_.size(); }
  /// By id, with null for those not in use.
  [[nodiscard]] const std::vector<Item*>& all() const { return by_id_; }
  Item& operator[](Id id) const { return *by_id_[id]; }

  Item* find(const Name& name) {
    const auto found = items_.find(name);
    return found == items_.end() ? nullptr : &found->second;
  }

  /// The name must be new.
  Item& add(Name name, Value value = {}) {
    if (free_.empty()) {
      free_.push_back(static_cast<Id>(by_id_.size()));
      by_id_.push_back(nullptr);
    }
    auto& [key, item] = *items_.try_emplace(std::move(name)).first;
    item = {.name = &key, .id = free_.back(), .value = std::move(value)};
    free_.pop_back();
    by_id_[item.id] = &item;
    suspects_.push_back(item.id);
    return item;
  }

  /// `change` is 1 or -1.
  void use(Id id, int change) {
    if ((by_id_[id]->uses += change) == 0) suspects_.push_back(id);
  }

  /// Hands each unused item's owner to `take`, which may give up the use of others. Its `mapped()`
  /// is the item. Returns how many there were.
  template <typename Take>
  std::size_t sweep(Take take) {
    const std::size_t before = size();
    while (!suspects_.empty()) {
      const Id id = suspects_.back();
      suspects_.pop_back();
      if (by_id_[id] == nullptr || by_id_[id]->uses != 0) continue;
      free_.push_back(id);
      take(items_.extract(*std::exchange(by_id_[id], nullptr)->name));
    }
    return before - size();
  }

 private:
  std::unordered_map<Name, Item, Hash> items_;
  std::vector<Item*> by_id_;
  std::vector<Id> free_;
  std::vector<Id> suspects_;
};

}  // namespace penstock::matcher
