#include "matcher/text/regex_set.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "matcher/parallel.h"

namespace penstock::matcher {
namespace {

/// New patterns are compiled this many together, in parallel. Those that are too much together are
/// tried in `kParts` parts, which finds an explosive one in few rounds.
constexpr std::size_t kMaxNewTier = 256;
constexpr std::size_t kParts = 16;

constexpr std::size_t kMaxTier = 4096;
constexpr std::size_t kMaxMerges = 3;
constexpr int kMergeNiceness = 10;

template <typename Tier>
std::size_t count_keys(const std::vector<Tier>& tiers) {
  std::size_t count = 0;
  for (const Tier& tier : tiers) count += tier->keys.size();
  return count;
}

}  // namespace

RegexSet::Shelf::Shelf(Tiers all)
    : tiers{std::move(all)}, room_size{count_keys(tiers)}, rooms{kRooms * room_size} {}

Result<Key> RegexSet::intern(const std::string& pattern, std::size_t position) {
  if (const Patterns::Item* known = patterns_.find(pattern)) return known->value.key;
  if (patterns_.size() == kMaxRegexes) {
    return fail("a channel has at most {} different regular expressions", kMaxRegexes);
  }
  Patterns::Item& item = patterns_.add(pattern);
  item.value = {.key = 2 * (++serial_ << kIdBits | item.id), .position = position};
  return uncompiled_.emplace_back(item.value.key);
}

tl::expected<void, Refusal> RegexSet::compile() {
  const std::vector<Key> keys = std::exchange(uncompiled_, {});
  std::vector<tl::expected<Tiers, Refusal>> results((keys.size() + kMaxNewTier - 1) / kMaxNewTier);
  std::atomic<bool> is_refused = false;
  in_parallel(results.size(), [&](std::size_t i) {
    if (is_refused) return;
    const auto rest = std::span{keys}.subspan(i * kMaxNewTier);
    results[i] = compile(rest.first(std::min(rest.size(), kMaxNewTier)));
    if (!results[i]) is_refused = true;
  });
  for (const auto& result : results) {
    if (!result) return tl::unexpected{result.error()};
    compiled_.insert(compiled_.end(), result->begin(), result->end());
  }
  return {};
}

tl::expected<RegexSet::Tiers, Refusal> RegexSet::compile(std::span<const Key> keys) const {
  Batch batch = batch_of(keys);
  auto database = RegexDatabase::compile(batch.texts);
  if (database)
    return Tiers{std::make_shared<Tier>(Tier{std::move(*database), std::move(batch.keys)})};
  if (const std::optional<std::size_t> culprit = database.error().culprit) {
    return tl::unexpected{
        Refusal{patterns_[id_of(keys[*culprit])].value.position, database.error().error}};
  }
  Tiers tiers;
  for (const std::size_t part = (keys.size() + kParts - 1) / kParts; !keys.empty();) {
    const std::size_t size = std::min(part, keys.size());
    auto more = compile(keys.first(size));
    if (!more) return more;
    tiers.insert(tiers.end(), more->begin(), more->end());
    keys = keys.subspan(size);
  }
  return tiers;
}

void RegexSet::commit(Patch& patch) {
  uncompiled_.clear();
  const bool has_lost = patterns_.sweep([](auto /*gone*/) {}) != 0;
  if (!has_lost && compiled_.empty() && !has_merged()) return;

  Tiers tiers = shelf_.latest().tiers;
  tiers.insert(tiers.end(), compiled_.begin(), compiled_.end());
  compiled_.clear();
  adopt_merges(tiers);
  std::erase_if(tiers, [&](const auto& tier) {
    return std::ranges::none_of(tier->keys, [&](Key key) { return is_live(key); });
  });
  plan_merges(tiers);
  if (tiers != shelf_.latest().tiers) shelf_.replace(std::make_unique<Shelf>(tiers), patch);
}

bool RegexSet::has_merged() const {
  return std::ranges::any_of(merges_, [](const Merge& merge) { return merge.is_done.load(); });
}

void RegexSet::adopt_merges(Tiers& tiers) {
  merges_.remove_if([&](const Merge& merge) {
    if (!merge.is_done) return false;
    if (merge.result) {
      for (const auto& source : merge.sources) std::erase(tiers, source);
      tiers.push_back(merge.result);
    }
    return true;
  });
}

/// A tier joins the smaller ones if it is at most twice their size, so that a pattern is compiled a
/// logarithmic number of times. A tier that is mostly dead is compiled again even alone.
void RegexSet::plan_merges(const Tiers& tiers) {
  std::vector<std::pair<std::size_t, std::shared_ptr<Tier>>> idle;
  for (const auto& tier : tiers) {
    if (!tier->is_taken) idle.emplace_back(count_live(*tier), tier);
  }
  std::ranges::sort(idle);
  for (auto next = idle.begin(); next != idle.end() && merges_.size() < kMaxMerges;) {
    Tiers sources{next->second};
    std::size_t live = next->first;
    for (++next; next != idle.end() && next->first <= 2 * live && live + next->first <= kMaxTier;
         ++next) {
      sources.push_back(next->second);
      live += next->first;
    }
    if (sources.size() > 1 || 2 * live < count_keys(sources)) start_merge(std::move(sources));
  }
}

void RegexSet::start_merge(Tiers sources) {
  std::vector<Key> keys;
  for (const auto& source : sources) {
    source->is_taken = true;
    std::ranges::copy_if(source->keys, std::back_inserter(keys),
                         [&](Key key) { return is_live(key); });
  }
  Merge& merge = merges_.emplace_back();
  merge.sources = std::move(sources);
  merge.thread = std::jthread{[&merge, batch = batch_of(keys)](const std::stop_token& stop) {
    setpriority(PRIO_PROCESS, gettid(), kMergeNiceness);  // which the child inherits
    if (auto database = RegexDatabase::compile(batch.texts, stop)) {
      merge.result = std::make_shared<Tier>(Tier{std::move(*database), batch.keys});
    }
    merge.is_done = true;
  }};
}

bool RegexSet::is_live(Key key) const {
  const Patterns::Item* item = patterns_.all()[id_of(key)];
  return item != nullptr && item->value.key == key;
}

std::size_t RegexSet::count_live(const Tier& tier) const {
  return std::ranges::count_if(tier.keys, [&](Key key) { return is_live(key); });
}

RegexSet::Batch RegexSet::batch_of(std::span<const Key> keys) const {
  Batch batch{.keys = {keys.begin(), keys.end()}};
  for (const Key key : keys) batch.texts.push_back(*patterns_[id_of(key)].name);
  return batch;
}

std::span<Key> RegexSet::scan(std::string_view text, std::size_t room) const {
  const Shelf& shelf = shelf_.live();
  const std::span<Key> found{shelf.rooms.begin() + room * shelf.room_size, shelf.room_size};
  std::size_t count = 0;
  for (const std::shared_ptr<Tier>& tier : shelf.tiers) {
    tier->database.scan(text, [&](unsigned position) {
      if (count < found.size()) found[count++] = tier->keys[position];
    });
  }
  return found.first(count);
}

}  // namespace penstock::matcher
