#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>

#include "client/api_client.h"
#include "client/os/doorbell.h"
#include "client/stream/inbox.h"
#include "client/stream/source.h"
#include "plant/queue.h"

namespace penstock::client {

/// A client of a queue or of a durable subscription. A thread of its own fetches a little ahead of
/// the program, which also tells the appliance that it is alive.
class QueueMember final : public Source {
 public:
  /// Makes the queue, beginning at `from`, unless it exists.
  static Outcome<std::unique_ptr<Source>> open(const ApiClient& api, const plant::Queue& queue,
                                               const std::string& from, Target target);
  ~QueueMember() override;

  Outcome<std::optional<Delivery>> next(Duration wait) override;
  Outcome<> acknowledge(std::span<const std::uint64_t> receipts) override;
  [[nodiscard]] int descriptor() const override { return doorbell_.descriptor(); }
  [[nodiscard]] Outcome<> standing() const override;

 private:
  struct Fetched {
    plant::QueueRecord record;
    std::shared_ptr<const std::string> answer;
    Bytes bytes;
  };
  /// A queue's event that the program has had, and has not acknowledged.
  struct Taken {
    std::uint64_t id = 0;
    bool is_revoked = false;
  };
  using Lock = std::unique_lock<std::mutex>;

  QueueMember(ApiClient api, const plant::Queue& queue, Target target, Doorbell doorbell);

  void fetch_until(const std::stop_token& stop);
  /// Lets go of the lock during the call.
  Outcome<> fetch(Lock& lock, plant::QueueCall call, const std::stop_token& stop);
  Outcome<> take_answer(std::string text);
  [[nodiscard]] bool has_already(const plant::QueueRecord& record) const;
  void revoke(std::uint64_t id);
  void note_taken(std::uint64_t id);
  std::optional<Delivery> take();
  [[nodiscard]] Outcome<std::string> send(plant::QueueCall call,
                                          const std::stop_token& stop = {}) const;
  [[nodiscard]] std::size_t room() const;

  const ApiClient api_;
  const std::string path_;
  const std::string member_;
  const bool is_durable_;
  Doorbell doorbell_;
  Inbox inbox_;
  std::string notice_;

  mutable std::mutex mutex_;  ///< guards the rest
  std::condition_variable_any has_room_;
  std::deque<Fetched> fetched_;
  std::deque<Taken> taken_;
  std::uint64_t lowest_taken_ = UINT64_MAX;
  std::uint64_t highest_taken_ = 0;
  std::vector<std::uint64_t> seen_gaps_;
  std::set<std::uint64_t> settled_in_call_;  ///< acknowledged since the latest fetch was sent
  std::vector<std::uint64_t> formats_;
  std::uint64_t after_ = 0;
  Outcome<> standing_;

  std::jthread fetcher_;
};

}  // namespace penstock::client
