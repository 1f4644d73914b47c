#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <mutex>
#include <set>

#include "journal/disk/files.h"
#include "journal/disk/sealed.h"
#include "matcher/language/digest.h"
#include "plant/plant.h"

namespace penstock::journal {

/// A subscription as it stood from one place in the channel to another.
struct Version {
  std::uint64_t id = 0;
  std::string name;
  std::uint64_t number = 1;       ///< counts the changes of its subscription
  std::uint64_t stream = 0;       ///< the id of the version that opened it
  Position opened = kNoPosition;  ///< where that was made
  Position made = kNoPosition;
  Position since = kNoPosition;  ///< before it was made, if it began in the past
  Position until = kNoEnd;

  Endpoint to;
  std::string filter;
  std::string follow;
  bool include_status = false;
  bool has_snapshot = false;
  bool may_conflate = false;
  std::string owner;

  /// After a snapshot, a subscriber has all that is still current of what came before.
  [[nodiscard]] Position judges_from() const { return has_snapshot ? kNoPosition : since; }
};

/// The versions of a channel's subscriptions, for as far back as its journal reaches.
class Versions {
 public:
  /// Beyond this, those that ended first are forgotten.
  static constexpr std::size_t kMaxEnded = 1'000'000;

  using Name = matcher::Digest;
  struct Coming {
    const plant::Subscription* subscription = nullptr;
    Position since = kNoPosition;
  };

  /// Leaves out what is damaged.
  explicit Versions(const Path& folder);

  /// One that comes as it already stands keeps its version.
  void change(std::span<const Name> leaving, std::span<const Coming> coming, Position at);

  [[nodiscard]] std::uint64_t next_id() const { return ids_ + 1; }
  [[nodiscard]] std::vector<Name> in_force() const;
  /// Where the streams go that follow orders.
  [[nodiscard]] std::set<Endpoint> followers() const;
  /// Of the stream that now goes there, the ended ones too.
  [[nodiscard]] std::vector<Version> of_stream(Endpoint to) const;
  [[nodiscard]] std::vector<Version> of_subscription(std::string_view name) const;

  [[nodiscard]] bool has_unsaved() const { return !unwritten_.empty() || !is_file_sound_; }
  /// Adds to the file what it lacks. Now and then it writes all of it afresh instead, and forgets
  /// those that ended before `oldest`, but for a following stream's. Only one thread may call it.
  /// `lock` guards this object, and is let go while the disk is waited for.
  Result<> save(const Path& folder, Position oldest, std::unique_lock<std::mutex>& lock);

 private:
  struct Stream {
    std::uint64_t id = 0;
    Position opened = kNoPosition;
    std::size_t in_force = 0;
    std::vector<std::uint64_t> versions;
  };

  void index();
  void forget_ended_before(Position oldest);
  void begin(const plant::Subscription& subscription, Position at, Position since,
             std::uint64_t number);

  std::map<std::uint64_t, Version> all_;
  absl::flat_hash_map<Name, Version*> in_force_;
  std::map<Endpoint, Stream> streams_;
  std::uint64_t ids_ = 0;

  std::set<std::uint64_t> unwritten_;
  std::size_t records_in_file_ = 0;
  std::size_t records_when_whole_ = 0;
  bool is_file_sound_ = true;
};

}  // namespace penstock::journal
