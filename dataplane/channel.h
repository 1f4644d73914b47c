#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "config/config.h"
#include "dataplane/outbox.h"
#include "dataplane/plan.h"
#include "matcher/selector.h"
#include "wire/sequencer.h"

namespace penstock::dataplane {

/// One feed on its worker: sequences its datagrams, matches the events, and fans them out.
///
/// What its streams hold depends only on the sequencer's list and on where plans are taken up.
/// Made and destroyed by the updater, and run by one worker. Allocates only when it is made.
class Channel final : private wire::Sequencer::Sink, private matcher::Selector::Sink {
 public:
  Channel(const plant::Channel& spec, const schemas::Schema& schema,
          const config::Dataplane& settings, Outbox& outbox);

  /// The burst must be finished, and the outbox empty.
  void take_up(const ChannelPlan& plan);

  /// The datagram must stay until `finish_burst`, and then until the outbox is settled.
  void accept(const nic::Datagram& datagram, std::size_t line, Instant now);
  void finish_burst();

  /// Gives up gaps that have timed out, and sends heartbeats.
  void run_timers(Instant now);
  [[nodiscard]] Instant deadline() const { return std::min(sequencer_.deadline(), next_sweep_); }

  /// Passes on all that waits, and ends every stream's session.
  void close();

  /// Fills in the state, the feed's position and the counters. For any thread.
  void report(plant::ChannelReport& report) const;

 private:
  enum class State : std::uint8_t { kWaiting, kLive, kStale, kEnded };

  void begin_session(const wire::SessionName& name, wire::Sequence first) override;
  void events(wire::Sequence first, std::span<const Bytes> events,
              wire::Sequencer::Origin origin) override;
  void gap(wire::Sequence first, std::uint64_t count) override;
  void end_session() override;

  void deliver(std::span<const schemas::Event> burst,
               std::span<const matcher::Match> matches) override;
  void withhold(matcher::TargetId target) override;

  void name_streams(Bytes first_event);
  void begin_stream(const ChannelPlan::Outlet& outlet) const;
  void signal_gap();
  void sweep(Instant now);
  template <typename Visit>
  void for_each_stream(Visit visit) const;

  Outbox& outbox_;
  const ChannelPlan* plan_ = nullptr;
  wire::Sequencer sequencer_;
  matcher::Selector selector_;
  const schemas::Binding& declared_;
  rte_mbuf* arriving_ = nullptr;
  std::array<rte_mbuf*, matcher::kBurst> buffers_{};  ///< where each event of the burst lies
  bool is_after_gap_ = false;

  // What streams' sessions are named from.
  std::uint64_t incarnation_;
  std::uint64_t session_hash_ = 0;
  std::uint64_t place_hash_ = 0;  ///< of the latest event, and the closing of streams since
  wire::Sequence next_{};
  bool is_in_session_ = false;
  bool are_streams_named_ = false;

  Duration stale_after_;
  Instant last_heard_;
  Instant next_sweep_;
  std::size_t sweep_at_ = 0;

  struct Counters {
    std::atomic<State> state{State::kWaiting};
    std::array<std::atomic<char>, sizeof(wire::SessionName)> session{};
    Counter first;
    Counter next;
    Counter events;
    Counter malformed_events;
    Counter deliveries;
  } counters_;
};

}  // namespace penstock::dataplane
