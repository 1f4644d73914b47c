#include "dataplane/worker.h"

#include <algorithm>

#include "dataplane/cluster/trunk.h"
#include "dataplane/graph/derived_channel.h"

namespace penstock::dataplane {

/// More than one poll of kernel sockets brings, unless the requests were sent in bulk.
constexpr std::size_t kMaxRequestsInPoll = 1024;
constexpr Duration kWaitForJournal = std::chrono::microseconds{200};

Worker::Worker(unsigned id, std::vector<nic::Queue*> queues, const nic::Pools& pools,
               Duration max_delay, RepairPolicy repairs, const Rcu& rcu)
    : id_{id},
      queues_{std::move(queues)},
      rcu_{rcu},
      outbox_{pools.capacity() / 4, max_delay},
      pacer_{queues_},
      repairs_{std::move(repairs)} {
  requests_.reserve(kMaxRequestsInPoll);
}

bool Worker::poll(Instant now) {
  // Acquire: pairs with `publish`.
  if (const WorkerPlan* latest = published_.load(std::memory_order_acquire); latest != plan_) {
    take_up(*latest, now);
  }

  bool is_held_up = false;
  for (Channel* channel : plan_->listening) is_held_up |= channel->fanout().is_congested();
  const std::uint64_t packets_before = packets_.value();
  bool has_input = false;
  for (std::size_t port = 0; port < queues_.size() && !is_held_up; ++port) {
    has_input |= receive(port, now);
  }
  for (Tap* tap : plan_->taps) has_input |= tap->poll(now);
  for (Channel* channel : plan_->listening) channel->run_timers(now);
  bool is_busy = false;
  for (const auto& [trunk, plan] : plan_->trunks) is_busy |= trunk->deliver(now);
  for (const auto [stage, plan, channel] : plan_->derivations) {
    is_busy |= stage != nullptr ? stage->poll(*plan, now, has_input) : channel->poll(now);
  }
  for (Shard* shard : plan_->journaled) is_busy |= shard->take_from_journal(now);

  // A lone packet after a silence is seldom followed at once, so its output awaits no second look.
  const bool was_silent = !std::exchange(had_input_, has_input);
  const bool is_lone = was_silent && packets_.value() == packets_before + 1;
  if (!has_input || is_lone) {
    outbox_.send_all();
  } else {
    outbox_.send_due(now);
  }
  for (Channel* channel : plan_->listening) {
    channel->acknowledge();
    if (Mirror* mirror = channel->mirror().get()) mirror->publish();
  }
  for (const auto& [trunk, plan] : plan_->trunks)
    is_busy |= trunk->send(has_input && !is_lone, now);
  is_busy |= pacer_.run(now);
  is_busy |= !flush();
  if (!requests_.empty()) {
    answer_requests(now);
    is_busy = true;
  }
  for (Recorder* recorder : plan_->recorders) recorder->publish();
  for (Shard* shard : plan_->journaled) shard->publish_receipts();
  polled_at_ = now;
  rcu_.quiescent(id_);
  return has_input || is_held_up || is_busy;
}

bool Worker::flush() {
  bool is_flushed = true;
  for (nic::Queue* queue : queues_) is_flushed &= queue->flush();
  return is_flushed;
}

void Worker::answer_requests(Instant now) {
  for (const auto [datagram, port, shard] : requests_) {
    shard->answer({*datagram, *queues_[port], port, now});
  }
  requests_.clear();
  flush();
}

/// Requests do not count as input, or a flood of them would keep live packets waiting to be filled.
bool Worker::receive(std::size_t port, Instant now) {
  const std::span<const nic::Datagram> burst = queues_[port]->receive(now);
  if (burst.empty()) return false;
  std::size_t requests = 0;
  for (const nic::Datagram& datagram : burst) {
    const std::uint64_t address = WorkerPlan::Inlet::address_of(port, datagram.destination);
    const auto inlet =
        std::ranges::lower_bound(plan_->inlets, address, {}, &WorkerPlan::Inlet::address);
    if (inlet == plan_->inlets.end() || inlet->address != address) {
      no_channel_.add();
    } else if (inlet->channel != nullptr) [[likely]] {
      inlet->channel->accept(datagram, inlet->line, now);
    } else if (inlet->trunk != nullptr) {
      inlet->trunk->accept(datagram, now);
    } else {
      if (requests_.size() < kMaxRequestsInPoll) {
        requests_.push_back({&datagram, port, inlet->shard});
      } else {
        dropped_requests_.add();
      }
      ++requests;
    }
  }
  for (Channel* channel : plan_->listening) channel->finish_burst();
  outbox_.settle();
  bursts_.add();
  packets_.add(burst.size());
  return requests != burst.size();
}

void Worker::take_up(const WorkerPlan& plan, Instant now) {
  bool loses_streams = plan.taps != plan_->taps;
  for (const auto [channel, old_plan] : plan_->channels) {
    const auto kept = std::ranges::find(plan.channels, channel, &WorkerPlan::Assignment::channel);
    if (kept != plan.channels.end()) continue;
    channel->close();
    loses_streams = true;
  }
  if (loses_streams) outbox_.send_all();  // so that it holds none that is about to go
  for (const auto [channel, new_plan] : plan.channels) channel->take_up(*new_plan, now);
  for (Channel* channel : plan.listening) channel->fanout().feed().epoch = plan.epoch;
  for (const auto& [trunk, new_plan] : plan.trunks) trunk->take_up(*new_plan);
  plan_ = &plan;
}

Instant Worker::deadline() const {
  Instant earliest = pacer_.deadline();
  for (const Channel* channel : plan_->listening)
    earliest = std::min(earliest, channel->deadline());
  for (const auto [stage, plan, channel] : plan_->derivations) {
    if (channel != nullptr) earliest = std::min(earliest, channel->deadline());
  }
  for (const auto& [trunk, plan] : plan_->trunks) earliest = std::min(earliest, trunk->deadline());
  // The journal's reader cannot wake it.
  for (const Shard* shard : plan_->journaled) {
    if (shard->awaits_journal()) earliest = std::min(earliest, polled_at_ + kWaitForJournal);
  }
  return earliest;
}

void Worker::publish(const WorkerPlan& plan) {
  // Release: a worker that sees the new plan must also see all that it points to.
  published_.store(&plan, std::memory_order_release);
}

Readings Worker::readings() const {
  return {{"packets", packets_.value()},
          {"bursts", bursts_.value()},
          {"no_channel", no_channel_.value()},
          {"dropped_requests", dropped_requests_.value()}};
}

}  // namespace penstock::dataplane
