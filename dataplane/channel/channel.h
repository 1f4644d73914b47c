#pragma once

#include <cstddef>

#include "dataplane/capture/mirror.h"
#include "dataplane/channel/fanout.h"
#include "plant/plant.h"

namespace penstock::dataplane {

/// One channel on its worker. Each framing derives from it, and turns its datagrams into the
/// ordered list that the fan-out takes.
///
/// Made and destroyed by the updater, and run by one worker. Allocates only when it is made.
class Channel {
 public:
  /// What it is lent.
  struct Workplace {
    const config::Dataplane& settings;
    const matcher::Selection& selection;
    std::span<const Shard::Bench> benches;  ///< for each shard; the first is its own worker's
    nic::Queue& queue;                      ///< of the port where it listens
    std::size_t max_payload = 0;
    std::size_t socket_buffer = 0;
    Recorder* recorder = nullptr;
  };

  /// Where its journal left off.
  struct Resumption {
    wire::SessionName session{};
    std::uint64_t next = 0;
    std::span<const journal::PublisherMark> publishers;
  };

  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  virtual ~Channel() = default;

  Fanout& fanout() { return fanout_; }
  [[nodiscard]] const Fanout& fanout() const { return fanout_; }
  MirrorMount& mirror() { return mirror_; }

  /// Before its worker has it.
  virtual void resume(const Resumption& from) = 0;

  virtual void take_up(const ChannelPlan& plan, Instant /*now*/) { fanout_.take_up(plan); }

  /// The datagram must stay until `finish_burst`, and then until the outbox is settled.
  virtual void accept(const nic::Datagram& datagram, std::size_t line, Instant now) = 0;
  virtual void finish_burst() = 0;
  /// Comes once the burst's output is on its way, so that it waits behind no reply.
  virtual void acknowledge() {}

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
      Stream::Outlet outlet, const plant::StreamOptions& options, const Shard& shard) const = 0;

 protected:
  enum class State : std::uint8_t { kWaiting, kLive, kStale, kEnded };

  static const char* name_of(State state) {
    return std::array{"waiting", "live", "stale", "ended"}.at(static_cast<std::size_t>(state));
  }

  explicit Channel(const Workplace& workplace)
      : fanout_{workplace.selection, workplace.settings, workplace.benches, workplace.recorder} {}

  void show_to_mirror(const nic::Datagram& datagram) {
    if (Mirror* mirror = mirror_.get()) [[unlikely]] {
      mirror->copy_received(datagram);
    }
  }

  /// Counts a datagram that it does not.
  bool admits(const nic::Datagram& datagram) {
    const bool is_allowed = fanout_.plan().admission.admits(datagram.source.address);
    if (!is_allowed) [[unlikely]]
      foreign_packets_.add();
    return is_allowed;
  }
  [[nodiscard]] std::uint64_t foreign_packets() const { return foreign_packets_.value(); }

 private:
  MirrorMount mirror_;
  Fanout fanout_;
  Counter foreign_packets_;
};

}  // namespace penstock::dataplane
