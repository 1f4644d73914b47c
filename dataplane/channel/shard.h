#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "dataplane/channel/step.h"
#include "dataplane/stream/outbox.h"
#include "matcher/selector.h"
#include "wire/native/history.h"

namespace penstock::dataplane {

/// Where one of the selection's targets leads.
struct Outlet {
  Stream* stream = nullptr;         ///< null where the target is not in use
  std::uint64_t subscriptions = 0;  ///< a hash of them
};

/// Some of a channel's streams on their worker: it matches each event with their filters, and
/// writes them. Used by that worker alone. Allocates only when it is made.
class Shard final : private matcher::Selector::Sink {
 public:
  /// What its worker lends it.
  struct Bench {
    Outbox& outbox;
    nic::Pools& pools;
  };

  /// `outlets` are those of the whole channel.
  Shard(const matcher::Selection& selection, std::size_t position, const Outlet* outlets,
        Bench bench, std::size_t history_size);

  /// The bytes of events must stay until the outbox is settled.
  void take(const Step& step, const FeedState& feed);
  void settle() { outbox_.settle(); }

  /// After a pulse, sends the heartbeats that are due, to a few streams at each call.
  void sweep(Instant now);
  [[nodiscard]] bool is_sweeping() const { return sweep_at_ < plan_->targets; }

  /// Takes a native subscriber's request, which came in on `queue`.
  void answer(const nic::Datagram& datagram, nic::Queue& queue);

  // For its streams to refer to.
  wire::native::History& history() { return history_; }
  [[nodiscard]] const FeedState& feed() const { return feed_; }

  // For any thread.
  [[nodiscard]] std::uint64_t followed_orders() const { return selector_.followed_orders(); }
  [[nodiscard]] std::uint64_t deliveries() const { return deliveries_.value(); }
  [[nodiscard]] std::uint64_t bad_requests() const { return bad_requests_.value(); }

 private:
  static constexpr std::size_t kNotSweeping = SIZE_MAX;

  void take(const step::Events& events);
  void take(step::Gap gap);
  void take(step::BeginSession session);
  void take(step::EndSession end);
  void take(const step::TakeUp& change);
  void take(step::Pulse pulse);

  void deliver(std::span<const schemas::Event> burst,
               std::span<const matcher::Match> matches) override;
  void withhold(matcher::TargetId target) override;

  template <typename Visit>
  void for_each_stream(Visit visit) const;

  const std::size_t position_;
  const std::size_t stride_;  ///< from one of its targets to the next
  const Outlet* outlets_;
  Outbox& outbox_;
  nic::Pools& pools_;
  const ChannelPlan* plan_;
  matcher::Selector selector_;
  wire::native::History history_;
  FeedState feed_;
  std::size_t sweep_at_ = kNotSweeping;

  // Of the burst being matched.
  rte_mbuf* const* buffers_ = nullptr;
  Parcel parcel_;  ///< its latest event to be delivered

  Counter deliveries_;
  Counter bad_requests_;
};

}  // namespace penstock::dataplane
