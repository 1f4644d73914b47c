#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "base/clock.h"
#include "base/counter.h"
#include "dataplane/plan.h"
#include "dataplane/rcu.h"
#include "dataplane/repair/repair_policy.h"
#include "dataplane/stream/outbox.h"
#include "nic/port.h"

namespace penstock::dataplane {

/// Runs its channels to completion, a burst at a time: receive, sequence, match, fan out, transmit.
/// Only then does it answer requests for repairs.
///
/// It is handed its time, queues and pools, and has no thread of its own. It takes no lock, does
/// not allocate from the heap, and waits for nobody.
class alignas(kCacheLine) Worker {
 public:
  /// `queues` has one for each port.
  Worker(unsigned id, std::vector<nic::Queue*> queues, const nic::Pools& pools, Duration max_delay,
         RepairPolicy repairs, const Rcu& rcu);

  /// Returns false if it found nothing to do, and has nothing waiting to be sent.
  bool poll(Instant now);
  /// When it must poll again even if nothing arrives.
  [[nodiscard]] Instant deadline() const;
  /// Whether the latest poll took packets, or events from another worker.
  [[nodiscard]] bool had_input() const { return had_input_; }

  /// Whether other workers pass it events. They make no system call, so they cannot wake it.
  [[nodiscard]] bool is_fed_by_others() const { return plan_->is_fed_by_others; }
  [[nodiscard]] std::span<nic::Queue* const> queues() const { return queues_; }

  // For the updater's thread.
  /// The plan before must last until `Rcu::await_whole_polls` has returned.
  void publish(const WorkerPlan& plan);
  Outbox& outbox() { return outbox_; }
  Pacer& pacer() { return pacer_; }
  RepairPolicy& repairs() { return repairs_; }
  [[nodiscard]] Readings readings() const;

 private:
  struct Request {
    const nic::Datagram* datagram = nullptr;
    std::size_t port = 0;
    Shard* shard = nullptr;
  };

  void take_up(const WorkerPlan& plan, Instant now);
  bool receive(std::size_t port, Instant now);
  void answer_requests(Instant now);
  bool flush();

  unsigned id_;
  std::vector<nic::Queue*> queues_;
  const Rcu& rcu_;
  Outbox outbox_;
  Pacer pacer_;
  RepairPolicy repairs_;
  std::vector<Request> requests_;  ///< of this poll
  bool had_input_ = false;         ///< in the poll before
  Instant polled_at_;
  const WorkerPlan no_plan_;
  const WorkerPlan* plan_ = &no_plan_;
  std::atomic<const WorkerPlan*> published_{&no_plan_};

  Counter bursts_;
  Counter packets_;
  Counter no_channel_;
  Counter dropped_requests_;
};

}  // namespace penstock::dataplane
