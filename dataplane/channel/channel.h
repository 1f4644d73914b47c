#pragma once

#include <cstddef>

#include "dataplane/channel/fanout.h"
#include "plant/plant.h"

namespace penstock::dataplane {

/// One channel on its worker. Each framing derives from it, and turns its datagrams into the
/// ordered list that the fan-out takes.
///
/// Made and destroyed by the updater, and run by one worker. Allocates only when it is made.
class Channel {
 public:
  /// What the worker that runs it lends it.
  struct Workplace {
    const config::Dataplane& settings;
    Outbox& outbox;
    nic::Pools& pools;
    nic::Queue& queue;  ///< of the port where it listens
    std::size_t max_payload = 0;
  };

  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  virtual ~Channel() = default;

  /// The burst must be finished, and the outbox empty.
  void take_up(const ChannelPlan& plan) { fanout_.take_up(plan); }

  /// The datagram must stay until `finish_burst`, and then until the outbox is settled.
  virtual void accept(const nic::Datagram& datagram, std::size_t line, Instant now) = 0;
  virtual void finish_burst() = 0;

  /// Takes a native subscriber's request, which came in on `queue`.
  void answer(const nic::Datagram& datagram, nic::Queue& queue);

  /// Gives up what has timed out, and sends heartbeats.
  virtual void run_timers(Instant now) = 0;
  [[nodiscard]] virtual Instant deadline() const = 0;

  /// Passes on all that waits, and ends every stream's session.
  virtual void close() = 0;

  // For the updater's thread.
  /// Fills in the state, the position and the counters.
  virtual void report(plant::ChannelReport& report) const = 0;
  /// Makes a stream in an exchange's framing, if this channel's events can travel in that.
  [[nodiscard]] virtual Result<std::unique_ptr<Stream>> open_feed_stream(
      Stream::Outlet outlet, const plant::StreamOptions& options) const = 0;
  wire::native::History& history() { return fanout_.history(); }

 protected:
  Channel(const schemas::Schema& schema, const Workplace& workplace)
      : fanout_{schema, workplace.settings, workplace.outbox}, pools_{workplace.pools} {}

  Fanout& fanout() { return fanout_; }
  [[nodiscard]] const Fanout& fanout() const { return fanout_; }
  nic::Pools& pools() { return pools_; }
  [[nodiscard]] std::uint64_t bad_requests() const { return bad_requests_.value(); }

 private:
  Fanout fanout_;
  nic::Pools& pools_;
  Counter bad_requests_;
};

}  // namespace penstock::dataplane
