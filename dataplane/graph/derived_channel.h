#pragma once

#include <atomic>

#include "dataplane/channel/channel.h"
#include "dataplane/graph/stage.h"

namespace penstock::dataplane {

/// The half of a derived channel that has its streams: it numbers what its stage has made, and fans
/// that out as any channel does.
class DerivedChannel final : public Channel {
 public:
  /// `origin` is part of its sessions' names.
  DerivedChannel(const plant::Channel& spec, const Workplace& workplace, std::uint64_t origin);

  Stage& stage() { return stage_; }

  /// Returns false if it had nothing to do.
  bool poll(Instant now);

  void resume(const Resumption& from) override;
  void accept(const nic::Datagram& /*datagram*/, std::size_t /*line*/, Instant /*now*/) override {}
  void finish_burst() override { fanout().finish_burst(); }
  void run_timers(Instant now) override;
  [[nodiscard]] Instant deadline() const override { return fanout().next_sweep(); }
  void close() override;

  /// Has its streams told, when it closes, of events that are still queued.
  void abandon(std::uint64_t events) { abandoned_.store(events, std::memory_order_relaxed); }

  void report(plant::ChannelReport& report) const override;
  [[nodiscard]] Result<std::unique_ptr<Stream>> open_feed_stream(
      Stream::Outlet outlet, const plant::StreamOptions& options,
      const Shard& shard) const override;

 private:
  bool take_results();
  void take(const Item& item);
  void take_event(const Item& item);
  Fanout& live_fanout();

  const schemas::Schema& schema_;
  Outbox& outbox_;
  plant::Framing framing_;
  std::uint64_t origin_;
  Stage stage_;

  std::atomic<std::uint64_t> abandoned_{0};
  std::atomic<State> state_{State::kWaiting};
  Counter sessions_;
  Counter lost_;
};

}  // namespace penstock::dataplane
