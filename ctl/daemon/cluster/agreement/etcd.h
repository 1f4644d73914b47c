#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "config/config.h"
#include "plant/coding/json.h"

namespace penstock::ctl::cluster {

/// Counts etcd's changes.
using Revision = std::uint64_t;
using LeaseId = std::int64_t;

/// Calls etcd's version 3 API through its JSON gateway, at whichever member answers. Keys are
/// relative to the cluster's prefix. Any thread may call it.
class Etcd {
 public:
  /// What etcd takes in one transaction, unless it is told otherwise.
  static constexpr std::size_t kMaxWrites = 128;
  static constexpr std::size_t kMaxBytes = 1400 << 10;

  struct Record {
    std::string key;
    std::string value;
    Revision created = 0;  ///< 0 where a watch says that it has been deleted
    Revision modified = 0;
  };
  struct Listing {
    std::vector<Record> records;
    Revision revision = 0;
  };

  /// Holds if the key was last modified, or else created, at that revision. 0 is for one not there.
  struct Condition {
    std::string key;
    Revision revision = 0;
    bool is_of_creation = false;
  };
  /// With no value it deletes the key, or all that start with it if it ends in `/`.
  struct Write {
    std::string key;
    std::optional<std::string> value;
    LeaseId lease = 0;
  };

  enum class WatchEnd { kBroken, kCompacted };

  /// `endpoints` is `[http[s]://]HOST:PORT`, once or more with commas between.
  static Result<std::unique_ptr<Etcd>> at(std::string_view endpoints, config::Cluster settings);

  /// All whose keys start so, as they were at one moment after this call began.
  Result<Listing> list(const std::string& prefix);
  /// Returns its revision, or nothing if a condition has failed. After an error it may yet be made.
  Result<std::optional<Revision>> transact(const std::vector<Condition>& conditions,
                                           const std::vector<Write>& writes);

  Result<LeaseId> grant_lease();
  /// False if it has expired.
  Result<bool> renew_lease(LeaseId lease);
  void revoke_lease(LeaseId lease);

  /// Gives `take` the changes after `revision`, each transaction whole. It lasts for some seconds
  /// at most, since a connection that has died cannot be told from a quiet one.
  WatchEnd watch(const std::string& prefix, Revision revision,
                 const std::function<void(std::vector<Record>)>& take, const std::stop_token& stop);

 private:
  struct Exchange;

  Etcd(std::vector<std::string> endpoints, config::Cluster settings)
      : endpoints_{std::move(endpoints)}, settings_{std::move(settings)} {}

  /// For a request that does no harm if it is made twice: tries each member in turn.
  Result<plant::Json> ask(const char* path, const plant::Json& body, Duration patience);
  Result<plant::Json> call(const char* path, const plant::Json& body, Duration timeout);
  [[nodiscard]] Result<> perform(const Exchange& exchange) const;
  [[nodiscard]] plant::Json range_of(const std::string& key, bool is_prefix) const;
  [[nodiscard]] Record record_in(const plant::Json& pair) const;

  const std::vector<std::string> endpoints_;
  const config::Cluster settings_;
  std::atomic<std::size_t> turn_ = 0;  ///< rises each time that a member fails
};

}  // namespace penstock::ctl::cluster
