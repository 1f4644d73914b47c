#pragma once

#include <map>
#include <optional>
#include <span>

#include "plant/queue.h"

namespace penstock::ctl {

/// Decides which member of a queue has which event, when one is taken back, and when it is given
/// up. It has no disk and no clock.
class Dealer {
 public:
  using Id = std::uint64_t;

  static constexpr std::size_t kMaxMembers = 64;
  static constexpr std::size_t kMaxHeld = 1024;  ///< by one member
  /// A member that has not called for this long has failed.
  static constexpr Duration kSilence = std::chrono::seconds{5};

  struct Job {
    plant::QueueRecord record;
    std::string bytes;
    std::optional<std::uint64_t> key;

    std::string member;  ///< empty while it waits for one
    std::optional<Instant> taken_at;
    /// Until then it is kept for whoever had it from an earlier penstockd.
    Instant kept_until;
  };

  /// What the store must learn.
  struct News {
    std::vector<plant::QueueRecord> tried;
    std::vector<Job> given_up;
  };

  Dealer(Duration ack_within, std::uint32_t max_tries)
      : ack_within_{ack_within}, max_tries_{max_tries} {}

  void add(Job job);
  /// Of those that are kept for whoever had them.
  void keep_longer(Duration by);
  /// Whoever has it by now.
  void acknowledge(Id id);

  /// Takes a member's word for what it holds, and returns those of them that are no longer its.
  /// Nothing if there is no room for another member.
  std::optional<std::vector<Id>> hear(const std::string& name, std::span<const Id> waiting,
                                      std::span<const Id> taken, Instant now);
  void leave(const std::string& name, std::span<const Id> taken);
  /// At most `room`, in their order, and no more than the member's share.
  std::vector<const Job*> deal(const std::string& name, std::size_t room, Instant now);
  /// Takes back what is overdue, and all that silent members hold.
  void expire(Instant now);
  News take_news() { return std::exchange(news_, {}); }
  /// While it is false, events go on being dealt however often they have been tried.
  bool may_give_up = true;

  [[nodiscard]] std::size_t size() const { return jobs_.size(); }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::size_t waiting() const { return waiting_; }
  [[nodiscard]] std::size_t members() const { return members_.size(); }
  [[nodiscard]] bool has(Id id) const { return jobs_.contains(id); }

 private:
  struct Member {
    Instant heard_at;
    Instant moved_at;  ///< when its program last took an event, or it had none to take
    std::map<Id, Job*> held;
    std::uint64_t dealt_at_revision = 0;  ///< when there was last nothing for it
  };
  using Members = std::map<std::string, Member>;

  void assign(Job& job, Members::value_type& member);
  void take_back(Job& job, bool counts_as_try);
  [[nodiscard]] const std::string& owner_of(std::uint64_t key) const;

  const Duration ack_within_;
  const std::uint32_t max_tries_;
  std::map<Id, Job> jobs_;
  Members members_;
  std::size_t waiting_ = 0;
  std::size_t bytes_ = 0;
  std::uint64_t revision_ = 1;
  News news_;
};

}  // namespace penstock::ctl
