#pragma once

#include <optional>
#include <vector>

#include "dataplane/channel/channel.h"
#include "dataplane/channel/format_tray.h"
#include "dataplane/cluster/lobby.h"
#include "dataplane/cluster/trunk.h"
#include "wire/native/intake.h"

namespace penstock::dataplane {

/// A channel that applications publish to, each in its own layout. Their events are numbered in the
/// order in which they arrive whole. Its one session begins with the first of them.
class NativeChannel final : public Channel, public Trunk::Door, private wire::native::Intake::Sink {
 public:
  NativeChannel(const plant::Channel& spec, const Workplace& workplace);

  void resume(const Resumption& from) override;
  void take_up(const ChannelPlan& plan, Instant now) override;
  void accept(const nic::Datagram& datagram, std::size_t line, Instant now) override;
  void finish_burst() override { fanout().finish_burst(); }
  void acknowledge() override;
  void run_timers(Instant now) override;
  [[nodiscard]] Instant deadline() const override { return fanout().next_sweep(); }
  void close() override;

  void report(plant::ChannelReport& report) const override;
  [[nodiscard]] Result<std::unique_ptr<Stream>> open_feed_stream(
      Stream::Outlet outlet, const plant::StreamOptions& options,
      const Shard& shard) const override;
  FormatTray& tray() { return tray_; }

  /// In a cluster, before its worker has it.
  void join(Trunk& trunk);
  void accept_carried(const nic::Datagram& datagram, plant::Seat edge, Instant now) override;
  void accept_reply(Bytes datagram) override;
  void change_role() override { intake_.forget_publishers(); }

 private:
  using Seat = wire::native::Intake::Seat;

  /// Views of the packets of a publisher's large event, kept so that streams can chain them.
  struct Fragments {
    nic::Mbuf first;
    rte_mbuf* last = nullptr;
    bool has_hole = false;  ///< one could not be kept, so the rest are of no use
  };

  struct Reply {
    const nic::Datagram* request = nullptr;
    plant::Seat edge = 0;  ///< the appliance that has carried the request here, if any
    wire::native::Packet packet;
  };

  wire::native::Intake::Verdict verdict_on(FormatId format) override;
  void submit(FormatId format, Bytes description) override { tray_.submit({format, description}); }
  [[nodiscard]] std::optional<wire::native::Intake::Storage> storage() const override;
  [[nodiscard]] std::optional<wire::native::Intake::Storage> copies() const override {
    return trunk_ != nullptr ? trunk_->copies() : std::nullopt;
  }
  void hurry_storage() override { fanout().recorder()->hurry(); }
  void attribute(std::uint64_t session, std::uint64_t number, bool is_durable) override;
  std::size_t events(FormatId format, std::span<const Bytes> events) override;
  void add_lost(std::uint64_t count);
  void note_untaken(std::uint64_t count) override;
  bool other_record(const wire::native::Record& record) override;
  void fragment(Seat seat, Bytes bytes) override;
  bool large_event(Seat seat, const wire::native::EventLog::Entry& entry) override;
  void abandon_large_event(Seat seat) override { fragments_[seat] = {}; }

  void take(const wire::native::Packet& packet, const nic::Datagram& datagram, plant::Seat edge,
            Instant now);
  /// The events but for those at the front that its own streams have had under an earlier home.
  std::span<const Bytes> without_repeats(std::span<const Bytes> events, FormatId format);
  Fanout& live_fanout();
  void postpone_ack(Reply reply);
  void send(const Reply& reply);

  nic::Pools& pools_;
  nic::Queue& queue_;
  std::uint64_t incarnation_;
  bool is_direct_;
  wire::native::Intake intake_;
  FormatTray tray_;
  std::vector<Fragments> fragments_{wire::native::Intake::kMaxPublishers};
  std::optional<Reply> ack_;
  Trunk* trunk_ = nullptr;
  std::optional<Lobby> lobby_;

  // Of the packet being accepted.
  rte_mbuf* buffer_ = nullptr;
  std::uint64_t publisher_ = 0;
  Instant now_;

  Counter unreadable_packets_;
  Counter bytes_;
  Counter lost_;  ///< only a direct channel's publishers ever give an event up
  Counter unwanted_outputs_;
};

}  // namespace penstock::dataplane
