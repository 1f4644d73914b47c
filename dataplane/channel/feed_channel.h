#pragma once

#include <array>
#include <atomic>

#include "dataplane/channel/channel.h"
#include "wire/sequencer.h"

namespace penstock::dataplane {

/// A channel that takes an exchange's feed, in MoldUDP64 or IEX-TP, from one line or two.
class FeedChannel final : public Channel, private wire::Sequencer::Sink {
 public:
  FeedChannel(const plant::Channel& spec, const schemas::Schema& schema,
              const Workplace& workplace);

  void accept(const nic::Datagram& datagram, std::size_t line, Instant now) override;
  void finish_burst() override { fanout().finish_burst(); }
  void run_timers(Instant now) override;
  [[nodiscard]] Instant deadline() const override;
  void close() override;

  void report(plant::ChannelReport& report) const override;
  [[nodiscard]] Result<std::unique_ptr<Stream>> open_feed_stream(
      Stream::Outlet outlet, const plant::StreamOptions& options,
      const Shard& shard) const override;

 private:
  enum class State : std::uint8_t { kWaiting, kLive, kStale, kEnded };

  void begin_session(const wire::SessionName& name, wire::Sequence first) override;
  void events(wire::Sequence first, std::span<const Bytes> events,
              wire::Sequencer::Origin origin) override;
  void gap(wire::Sequence first, std::uint64_t count) override;
  void end_session() override;
  void note_header();

  plant::Framing framing_;
  const schemas::Binding& binding_;
  Outbox& outbox_;
  wire::Sequencer sequencer_;
  const nic::Datagram* arriving_ = nullptr;
  std::uint64_t incarnation_;
  Duration stale_after_;
  Instant last_heard_;

  std::atomic<State> state_{State::kWaiting};
  std::array<std::atomic<char>, sizeof(wire::SessionName)> session_{};
};

}  // namespace penstock::dataplane
