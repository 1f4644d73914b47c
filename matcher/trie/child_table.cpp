#include "matcher/trie/child_table.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <bit>
#include <optional>

#include "base/bytes.h"

namespace penstock::matcher {
namespace {

using Child = ChildTable::Child;
using Pilot = ChildTable::Pilot;
using View = ChildTable::View;

/// Wide enough that no stretch of the table fills up by chance.
constexpr std::size_t kMaxWindow = 256;
constexpr unsigned kMaxAttempts = 1 << 18;
/// A change to more keys makes a new table, so that the worker has only one word to store.
constexpr std::size_t kMaxKeysPatched = 1024;

/// Well-mixed odd numbers, the same ones each time so that builds repeat.
std::uint64_t odd_number(std::uint64_t position) {
  const std::uint64_t spread = (position + 1) * kGoldenSpread;
  return ((spread ^ spread >> 29) * 0xBF58'476D'1CE4'E5B9U ^ spread >> 32) | 1;
}

/// One that gives each of a bucket's children a free place.
template <typename IsFree>
std::optional<Pilot> find_pilot(const View& view, std::span<const Child> bucket, IsFree is_free) {
  const auto suits = [&](Pilot pilot) {
    for (std::size_t i = 0; i < bucket.size(); ++i) {
      const std::size_t place = view.place(bucket[i].key, pilot);
      const auto is_there = [&](const Child& other) {
        return view.place(other.key, pilot) == place;
      };
      if (!is_free(place) || std::ranges::any_of(bucket.first(i), is_there)) return false;
    }
    return true;
  };
  for (unsigned attempt = 0; attempt < kMaxAttempts; ++attempt) {
    if (const auto pilot = static_cast<Pilot>(odd_number(attempt)); suits(pilot)) return pilot;
  }
  return std::nullopt;
}

}  // namespace

/// The table as it will be, while the worker goes on reading it as it is.
class ChildTable::Draft {
 public:
  explicit Draft(ChildTable& table) : table_{table}, view_{table.view_} {}

  void replace(Child child) {
    places_[place_of(child.key)] = child.node.is_empty() ? Child{} : child;
  }

  bool insert(Child child) {
    if (at(place_of(child.key)).node.is_empty()) {
      replace(child);
      return true;
    }
    std::vector<Child> members = lift(view_.bucket(child.key));
    members.push_back(child);
    const std::optional<Pilot> pilot =
        find_pilot(view_, members, [&](std::size_t place) { return at(place).node.is_empty(); });
    if (!pilot) return false;
    pilots_[view_.bucket(child.key)] = *pilot;
    for (const Child member : members) replace(member);
    return true;
  }

  void write(Patch& patch) const {
    for (const auto& [place, child] : places_) patch.write(table_.places_[place], child);
    for (const auto& [bucket, pilot] : pilots_) patch.write(table_.pilots_[bucket], pilot);
  }

 private:
  [[nodiscard]] Child at(std::size_t place) const {
    const auto changed = places_.find(place);
    return changed != places_.end() ? changed->second : view_.places[place];
  }

  [[nodiscard]] std::size_t place_of(Key key) const {
    const auto changed = pilots_.find(view_.bucket(key));
    return view_.place(
        key, changed != pilots_.end() ? changed->second : view_.pilots[view_.bucket(key)]);
  }

  /// Takes a bucket's children out of their places.
  std::vector<Child> lift(std::size_t bucket) {
    std::vector<Child> members;
    for (std::size_t offset = 0; offset <= kMaxKey >> view_.window_shift; ++offset) {
      const std::size_t place = bucket * View::kPlacesOfBucket + offset;
      const Child child = at(place);
      if (child.node.is_empty() || view_.bucket(child.key) != bucket) continue;
      members.push_back(child);
      places_[place] = {};
    }
    return members;
  }

  ChildTable& table_;
  const View& view_;
  absl::flat_hash_map<std::size_t, Child> places_;
  absl::flat_hash_map<std::size_t, Pilot> pilots_;
};

// Five places in eight are used at first, and at most six.
ChildTable::ChildTable(std::span<const Child> children) : size_{children.size()} {
  const std::size_t window = std::clamp<std::size_t>(std::bit_ceil(size_), 2, kMaxWindow);
  view_ = {.buckets = size_ * 4 / 5 + 1,
           .window_shift = static_cast<unsigned>(std::countl_zero(window - 1))};
  for (std::uint64_t attempt = 0;; ++attempt) {
    view_.seed = odd_number(attempt);
    pilots_.assign(view_.buckets, 1);
    places_.assign(view_.buckets * View::kPlacesOfBucket + window, {});
    if (place_all(children)) break;
    view_.buckets += view_.buckets / 16 + 1;  // so that it must end
  }
  view_.pilots = pilots_.data();
  view_.places = places_.data();
}

bool ChildTable::place_all(std::span<const Child> children) {
  const auto bucket_of = [&](const Child& child) { return view_.bucket(child.key); };
  std::vector<Child> sorted{children.begin(), children.end()};
  std::ranges::sort(sorted, {}, bucket_of);
  std::vector<std::span<const Child>> buckets;
  for (const Child& child : sorted) {
    const bool joins = !buckets.empty() && bucket_of(buckets.back().front()) == bucket_of(child);
    if (!joins) buckets.emplace_back(&child, 0);
    buckets.back() = {buckets.back().data(), buckets.back().size() + 1};
  }
  // The largest go first, while there is most room.
  std::ranges::stable_sort(buckets, std::greater{}, [](auto bucket) { return bucket.size(); });
  for (const std::span<const Child> bucket : buckets) {
    const std::optional<Pilot> pilot = find_pilot(
        view_, bucket, [&](std::size_t place) { return places_[place].node.is_empty(); });
    if (!pilot) return false;
    pilots_[bucket_of(bucket.front())] = *pilot;
    for (const Child& child : bucket) places_[view_.place(child.key, *pilot)] = child;
  }
  return true;
}

bool ChildTable::revise(std::span<const Child> changes, Patch& patch) {
  if (changes.size() > kMaxKeysPatched) return false;
  Draft draft{*this};
  std::vector<Child> fresh;
  std::size_t size = size_;
  for (const Child& child : changes) {
    if (!find(child.key).is_empty()) {
      draft.replace(child);
      size -= child.node.is_empty() ? 1 : 0;
    } else if (!child.node.is_empty()) {
      fresh.push_back(child);
    }
  }
  size += fresh.size();
  if (size > view_.buckets * View::kPlacesOfBucket * 3 / 4) return false;
  if (!std::ranges::all_of(fresh, [&](Child child) { return draft.insert(child); })) return false;
  draft.write(patch);
  size_ = size;
  return true;
}

}  // namespace penstock::matcher
