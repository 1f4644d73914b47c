#pragma once

#include <map>
#include <mutex>

#include "ctl/daemon/state/database.h"
#include "plant/queue.h"

namespace penstock::ctl {

inline constexpr std::int64_t kQueueStoreVersion = 1;

/// Queues and their progress on disk. A change outlasts the process once it returns, but not a loss
/// of power, after which events are delivered again. Any thread may call it.
class QueueStore {
 public:
  struct Progress {
    /// Every event before it has been acknowledged, set aside, or is among the open ones.
    std::uint64_t frontier = 0;
    std::uint64_t acknowledged = 0;  ///< a count
    std::uint64_t missing = 0;       ///< likewise
    std::string holder;              ///< the latest member of a durable subscription
  };
  struct Stored {
    plant::Queue queue;
    Progress progress;
  };
  /// Ids, with how often each has been tried.
  using Open = std::map<std::uint64_t, std::uint16_t>;

  struct Update {
    Progress progress;
    Open opened;
    std::vector<std::uint64_t> closed;
    std::map<std::uint64_t, std::string> set_aside;  ///< each as JSON
  };

  /// A file that a newer release wrote is refused, and left untouched.
  static Result<std::unique_ptr<QueueStore>> open(const std::filesystem::path& file);

  Result<std::vector<Stored>> load();
  Result<Open> open_events(const std::string& queue);
  Result<std::vector<std::string>> set_aside(const std::string& queue);
  Result<std::uint64_t> count_set_aside(const std::string& queue);

  Result<> add(const plant::Queue& queue);
  Result<> remove(const std::string& queue);
  Result<> update(const std::string& queue, const Update& update);
  /// Those with ids above `after` are open again if it `retries`, and else gone.
  Result<> clear_set_aside(const std::string& queue, bool retries, std::uint64_t after);

 private:
  explicit QueueStore(Database database) : database_{std::move(database)} {}

  std::mutex mutex_;
  Database database_;
};

}  // namespace penstock::ctl
