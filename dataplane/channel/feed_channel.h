#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "dataplane/channel/appointment.h"
#include "dataplane/channel/channel.h"
#include "dataplane/repair/twin_link.h"
#include "wire/sequencer.h"

namespace penstock::dataplane {

/// A channel that takes an exchange's feed, in MoldUDP64 or IEX-TP, from one line or two. It asks
/// the exchange and its twin for what both lines have lost.
class FeedChannel final : public Channel, private wire::Sequencer::Sink {
 public:
  // What `accept` calls the inlets that are not the feed's own lines.
  static constexpr std::size_t kFromExchange = plant::kMaxLines;
  static constexpr std::size_t kFromTwin = plant::kMaxLines + 1;

  struct Peers {
    std::optional<Postbox> exchange;
    std::optional<Postbox> twin;
  };

  FeedChannel(const plant::Channel& spec, const schemas::Schema& schema, const Workplace& workplace,
              Peers peers);

  void resume(const Resumption& from) override;
  void take_up(const ChannelPlan& plan, Instant now) override;
  void accept(const nic::Datagram& datagram, std::size_t line, Instant now) override;
  void finish_burst() override { fanout().finish_burst(); }
  void run_timers(Instant now) override;
  [[nodiscard]] Instant deadline() const override;
  void close() override;

  [[nodiscard]] const Appointment& appointment() const { return appointment_; }
  void report(plant::ChannelReport& report) const override;
  [[nodiscard]] Result<std::unique_ptr<Stream>> open_feed_stream(
      Stream::Outlet outlet, const plant::StreamOptions& options,
      const Shard& shard) const override;

 private:
  struct Silence {
    Instant since = kNever;
    Counter milliseconds;
    Counter long_ones;
  };

  void begin_session(const wire::SessionName& name, wire::Sequence first) override;
  void events(wire::Sequence first, std::span<const Bytes> events,
              wire::Sequencer::Origin origin) override;
  void gap(wire::Sequence first, std::uint64_t count) override;
  void end_session() override;
  void cut_short() override;

  void accept_from_line(std::size_t line);
  void accept_repair(Endpoint source, Bytes datagram);
  void note_header();
  void set_barrier();
  void steer();
  [[nodiscard]] bool can_ask() const { return exchange_ || twin_; }
  void ask_for_holes();
  void watch_lines();
  void report_lines(Readings& counters) const;

  plant::Framing framing_;
  const schemas::Binding& binding_;
  Outbox& outbox_;
  wire::Sequencer sequencer_;
  std::optional<Postbox> exchange_;
  std::optional<TwinLink> twin_;
  Appointment appointment_;
  std::uint64_t incarnation_;
  Duration stale_after_;
  Instant last_heard_;

  Instant now_;
  Bytes arriving_;  ///< in the feed's framing
  rte_mbuf* arriving_buffer_ = nullptr;

  std::atomic<State> state_{State::kWaiting};
  std::array<Silence, plant::kMaxLines> silences_;
  Counter requests_;
  Counter recovered_;
  Counter stray_replies_;
};

}  // namespace penstock::dataplane
