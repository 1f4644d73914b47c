#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "ctl/daemon/access/caller.h"
#include "ctl/daemon/past/journals.h"
#include "ctl/daemon/past/queue_store.h"
#include "plant/coding/json.h"

namespace penstock::ctl {

/// The appliance's queues and durable subscriptions, and who may use which. Their members fetch
/// from the journal's files, so none of this reaches a worker. Any thread may call it.
class Queues {
 public:
  static constexpr std::size_t kMaxQueues = 1024;

  static Result<std::unique_ptr<Queues>> open(const std::filesystem::path& file,
                                              const Deployment& deployment,
                                              const Journals& journals);
  ~Queues();

  /// If it `may_exist`, one of that name will do, unless it contradicts what is given.
  Outcome<> add(plant::Queue queue, const std::string& from, bool may_exist, const Caller& caller);
  Outcome<> remove(const std::string& name, const Caller& caller);
  Result<> remove_all_of(const std::string& channel);
  /// Those whose owners have been removed.
  Result<> remove_orphans();

  /// Those that the caller may see.
  plant::Json list(const Caller& caller);
  Outcome<plant::Json> show(const std::string& name, const Caller& caller);

  /// Waits for up to the call's `wait` for something to give.
  Outcome<std::string> answer(const std::string& name, const plant::QueueCall& call,
                              const Caller& caller);

  /// Each as the text of a JSON object.
  Outcome<std::vector<std::string>> set_aside(const std::string& name, const Caller& caller);
  Outcome<> clear_set_aside(const std::string& name, bool retries, const Caller& caller);

 private:
  struct Entry;

  Queues(std::unique_ptr<QueueStore> store, const Deployment& deployment, const Journals& journals);

  void enter(QueueStore::Stored stored);
  std::vector<std::shared_ptr<Entry>> all();
  Outcome<std::shared_ptr<Entry>> find(const std::string& name, const Caller& caller);
  /// Refuses a caller who may not have its events.
  [[nodiscard]] Outcome<std::string> filter_for(const plant::Queue& queue,
                                                const Caller& caller) const;
  [[nodiscard]] Outcome<> check_may_inspect(const plant::Queue& queue, const Caller& caller) const;
  Result<> remove(Entry& entry);

  std::unique_ptr<QueueStore> store_;
  const Deployment& deployment_;
  const Journals& journals_;
  const Instant started_ = Clock::now();

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Entry>> entries_;
  std::jthread tender_;
};

}  // namespace penstock::ctl
