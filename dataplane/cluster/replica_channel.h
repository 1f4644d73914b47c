#pragma once

#include <atomic>

#include "dataplane/channel/channel.h"
#include "dataplane/stream/feed_stream.h"

namespace penstock::dataplane {

/// A feed or a derived channel, on an appliance that is not among its homes. It has only streams:
/// its trunk gives the fan-out what the home has sequenced.
class ReplicaChannel final : public Channel {
 public:
  ReplicaChannel(const plant::Channel& spec, const Workplace& workplace)
      : Channel{workplace}, framing_{spec.framing} {}

  void resume(const Resumption& /*from*/) override {}
  void accept(const nic::Datagram& /*datagram*/, std::size_t /*line*/, Instant /*now*/) override {}
  void finish_burst() override {}
  void run_timers(Instant now) override {
    if (now < fanout().next_sweep()) return;
    fanout().sweep(now);
    state_ = !fanout().is_in_session() ? nullptr : fanout().feed().is_live ? "live" : "stale";
  }
  [[nodiscard]] Instant deadline() const override { return fanout().next_sweep(); }
  void close() override { fanout().close(); }

  void report(plant::ChannelReport& report) const override {
    report.counters = {{"events", fanout().events()},
                       {"lost", 0},
                       {"duplicates", 0},
                       {"malformed", fanout().malformed_events()}};
    fanout().report(report);
    const char* state = state_;
    report.state = state != nullptr ? state : report.session.empty() ? "waiting" : "ended";
  }
  [[nodiscard]] Result<std::unique_ptr<Stream>> open_feed_stream(
      Stream::Outlet outlet, const plant::StreamOptions& options,
      const Shard& shard) const override {
    return open_copying_stream(framing_, std::move(outlet), options, shard.feed().iex_header);
  }

 private:
  plant::Framing framing_;
  std::atomic<const char*> state_{nullptr};
};

}  // namespace penstock::dataplane
