#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "config/config.h"
#include "dataplane/plan.h"
#include "dataplane/stream/outbox.h"
#include "matcher/selector.h"
#include "wire/native/history.h"

namespace penstock::dataplane {

/// The half of a channel that is the same in every framing: it takes the ordered list of events,
/// gaps and sessions, matches the events, and writes the streams.
///
/// What streams hold depends only on that list and on where plans are taken up.
/// Used by one worker. Allocates only when it is made.
class Fanout final : private matcher::Selector::Sink {
 public:
  Fanout(const schemas::Schema& schema, const config::Dataplane& settings, Outbox& outbox);

  /// The burst must be finished, and the outbox empty.
  void take_up(const ChannelPlan& plan);
  [[nodiscard]] const ChannelPlan& plan() const { return *plan_; }

  /// `origin` is a hash of what began it. Streams begin theirs with its first event or gap.
  void begin_session(std::uint64_t origin, std::uint64_t first);
  [[nodiscard]] bool awaits_first_event() const { return is_in_session_ && !are_streams_named_; }
  /// Has them begin without one.
  void begin_streams() { name_streams({}); }
  void end_session();
  [[nodiscard]] bool is_in_session() const { return is_in_session_; }

  /// The events lie in `buffer`, or else that is null, and stay until `finish_burst` and then until
  /// the outbox is settled. Returns how many were bad.
  std::size_t add(std::span<const Bytes> events, const schemas::Binding& binding, rte_mbuf* buffer);
  /// Passes on at once an event that was put together in the history. Returns false if it is bad.
  bool add_large(const wire::native::EventLog::Entry& entry, const schemas::Binding& binding,
                 const rte_mbuf* fragments);
  void add_malformed();
  void add_gap(std::uint64_t count);
  void finish_burst();

  /// Sends the heartbeats that are due, to a few streams at a time.
  void sweep(Instant now, bool feed_is_live);
  [[nodiscard]] Instant next_sweep() const { return next_sweep_; }

  wire::native::History& history() { return history_; }

  // For any thread.
  [[nodiscard]] std::uint64_t malformed_events() const { return counters_.malformed.value(); }
  [[nodiscard]] std::uint64_t events() const { return counters_.events.value(); }
  /// Fills in the channel's position, and adds the counters of matching.
  void report(plant::ChannelReport& report) const;

 private:
  void deliver(std::span<const schemas::Event> burst,
               std::span<const matcher::Match> matches) override;
  void withhold(matcher::TargetId target) override;

  void name_streams(Bytes first_event);
  void begin_stream(const ChannelPlan::Outlet& outlet) const;
  void signal_gap(std::uint64_t count);
  template <typename Visit>
  void for_each_stream(Visit visit) const;

  Outbox& outbox_;
  const ChannelPlan* plan_ = nullptr;
  matcher::Selector selector_;
  std::array<rte_mbuf*, matcher::kBurst> buffers_{};  ///< where each event of the burst lies
  bool is_after_gap_ = false;
  Parcel parcel_;  ///< the latest event of this burst to be delivered
  wire::native::History history_;

  // What streams' sessions are named from, with the next number.
  std::uint64_t session_hash_ = 0;
  std::uint64_t place_hash_ = 0;  ///< of the latest event, and the closing of streams since
  bool is_in_session_ = false;
  bool are_streams_named_ = false;

  Instant next_sweep_;
  std::size_t sweep_at_ = 0;

  struct Counters {
    Counter first;
    Counter next;
    Counter events;
    Counter malformed;
    Counter deliveries;
  } counters_;
};

}  // namespace penstock::dataplane
