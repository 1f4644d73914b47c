#pragma once

#include <atomic>
#include <cstddef>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "base/patch.h"
#include "base/zeroed_array.h"
#include "matcher/language/key.h"
#include "matcher/register.h"
#include "matcher/rule.h"
#include "matcher/text/regex_database.h"

namespace penstock::matcher {

inline constexpr std::size_t kMaxRegexes = 100'000;

/// The regular expressions of one index, in tiers of one database each.
///
/// New patterns get a tier of their own, so they never wait for the old ones to compile again.
/// Tiers of like size are merged in the background, which keeps them few. A pattern that has gone
/// stays in its tier until the next merge, under a key that is never used again.
class RegexSet {
 public:
  /// How many results of `scan` can be in use at once.
  static constexpr std::size_t kRooms = 8;

  // For the thread that prepares patches. A key is forgotten at `commit` unless it is in use.
  /// `position` is what a refusal of this pattern will say.
  Result<Key> intern(const std::string& pattern, std::size_t position);
  void use(Key key, int change) { patterns_.use(id_of(key), change); }
  /// Must succeed before a commit that leaves a new pattern in use.
  tl::expected<void, Refusal> compile();
  /// For when the filters that brought them have been refused.
  void drop_uncompiled() { uncompiled_.clear(); }
  void commit(Patch& patch);
  /// Whether a commit would have a finished merge to publish.
  [[nodiscard]] bool has_merged() const;
  [[nodiscard]] bool is_merging() const { return !merges_.empty(); }

  [[nodiscard]] std::size_t tiers() const { return shelf_.latest().tiers.size(); }

  /// For the worker. The keys of the patterns that match, which last until the room's next scan.
  [[nodiscard]] std::span<Key> scan(std::string_view text, std::size_t room) const;

 private:
  struct Pattern {
    Key key = 0;
    std::size_t position = 0;
  };
  using Patterns = Register<std::string, Pattern>;

  struct Batch {
    std::vector<Key> keys;
    std::vector<std::string> texts;
  };

  struct Tier {
    RegexDatabase database;
    std::vector<Key> keys;
    bool is_taken = false;  ///< by a merge that runs, or that failed and would again
  };
  using Tiers = std::vector<std::shared_ptr<Tier>>;

  struct Merge {
    Tiers sources;
    std::shared_ptr<Tier> result;
    std::atomic<bool> is_done = false;
    std::jthread thread;
  };

  struct Shelf {
    explicit Shelf(Tiers all = {});

    Tiers tiers;
    std::size_t room_size = 0;
    ZeroedArray<Key> rooms;
  };

  static constexpr unsigned kIdBits = 20;
  static_assert(kMaxRegexes < 1 << kIdBits);
  static Patterns::Id id_of(Key key) { return key / 2 % (1 << kIdBits); }

  [[nodiscard]] bool is_live(Key key) const;
  [[nodiscard]] std::size_t count_live(const Tier& tier) const;
  [[nodiscard]] Batch batch_of(std::span<const Key> keys) const;
  [[nodiscard]] tl::expected<Tiers, Refusal> compile(std::span<const Key> keys) const;
  void adopt_merges(Tiers& tiers);
  void plan_merges(const Tiers& tiers);
  void start_merge(Tiers sources);

  Patterns patterns_;
  Key serial_ = 0;
  std::vector<Key> uncompiled_;
  Tiers compiled_;  ///< since the last commit
  Published<Shelf> shelf_;
  std::list<Merge> merges_;
};

}  // namespace penstock::matcher
