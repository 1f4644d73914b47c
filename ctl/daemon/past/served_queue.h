#pragma once

#include <set>

#include "ctl/daemon/past/dealer.h"
#include "ctl/daemon/past/queue_reader.h"
#include "ctl/daemon/past/queue_store.h"

namespace penstock::ctl {

/// One queue or durable subscription, as it answers its members. Used by one thread at a time.
class ServedQueue {
 public:
  /// Beyond this, events go on being delivered however often they have been tried.
  static constexpr std::uint64_t kMaxSetAside = 10'000;

  struct Parts {
    const Journals& journals;
    QueueStore& store;
    Instant started;  ///< when penstockd did
  };

  /// One call's answer, as it grows.
  struct Answer {
    std::string records;
    std::set<FormatId> described;
    std::uint64_t reached = 0;  ///< how far a durable subscription has been read for it
    bool has_news = false;
    bool may_have_more = false;  ///< at once

    std::string whole() {
      if (reached != 0)
        plant::QueueRecord{.id = reached, .kind = plant::QueueRecord::Kind::kMark}.append_to(
            records);
      return std::move(records);
    }
  };

  ServedQueue(QueueStore::Stored stored, Parts parts)
      : queue_{std::move(stored.queue)}, parts_{parts}, update_{std::move(stored.progress)} {}

  [[nodiscard]] const plant::Queue& queue() const { return queue_; }

  /// All of a call but its wait for events. `filter` is the one in force.
  Outcome<> hear(const plant::QueueCall& call, const std::string& filter, Answer& answer,
                 Instant now);
  Outcome<> fetch(const plant::QueueCall& call, const std::string& filter, Answer& answer,
                  Instant now);
  /// Takes back what is overdue, and lets go of the journal if nobody has called for long.
  void tend(Instant now);

  Outcome<> clear_set_aside(bool retries);
  [[nodiscard]] Readings readings() const;

 private:
  Outcome<> follow_channel(Instant now);
  Outcome<> hear_client(const plant::QueueCall& call, Instant now);
  Outcome<> read_for_client(const plant::QueueCall& call, const std::string& filter,
                            Answer& answer);
  Outcome<> open_dealer(const std::string& filter);
  Outcome<> open_reader(const std::string& filter, journal::Position from);
  Result<bool> refill(std::size_t wanted);
  void take(const QueueReader::Found& found);
  void add(Answer& answer, const plant::QueueRecord& record, Bytes bytes);
  void note_news();
  Outcome<> retry_set_aside();
  Outcome<> save();

  const plant::Queue queue_;
  const Parts parts_;
  QueueStore::Update update_;
  bool has_changed_ = false;
  std::unique_ptr<QueueReader> reader_;
  Instant called_at_;
  Instant interrupted_at_ = parts_.started;

  // Of a durable subscription.
  std::uint64_t last_given_ = 0;  ///< the id of the latest event or gap
  Instant saved_at_;

  // Of any other.
  std::optional<Dealer> dealer_;
  QueueStore::Open unread_;  ///< open ones that the reader has yet to find again
  std::uint64_t set_aside_ = 0;
};

}  // namespace penstock::ctl
