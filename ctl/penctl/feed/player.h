#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "ctl/penctl/feed/pace.h"
#include "ctl/penctl/feed/udp.h"
#include "wire/moldudp64.h"

namespace penstock::penctl {

/// Sends numbered events as MoldUDP64, sleeping to keep its pace, with heartbeats in long waits.
class Player {
 public:
  static constexpr std::size_t kMaxDatagram = 1472;

  struct Totals {
    std::uint64_t events = 0;
    std::uint64_t packets = 0;
  };

  /// The sender must outlive the player.
  Player(UdpSender& sender, Pace pace) : sender_{sender}, pace_{pace} {}

  /// Adds an event to the packet being filled, first sending that if the event cannot join it.
  /// Unless `flush` came between, it follows the previous event in the same session.
  Result<> add(const wire::SessionName& session, wire::Sequence number, Bytes event,
               Duration recorded_at);

  /// Sends the packet being filled, if there is one.
  Result<> flush();

  /// Passes on a recorded packet that holds no events.
  Result<> signal(const wire::Packet& packet, Duration recorded_at);

  /// Flushes, then tells the next number, so that a receiver that lost the last packets knows.
  Result<> close(bool end_session);

  [[nodiscard]] const Totals& totals() const { return totals_; }

 private:
  void begin_packet(const wire::SessionName& session, wire::Sequence first, Duration due);
  Result<> send_packet(std::uint16_t count_field);
  Result<> wait_until(Instant departure);
  Result<> send_position(std::uint16_t count_field);

  UdpSender& sender_;
  Pace pace_;
  Totals totals_;

  // The packet being filled.
  std::array<std::byte, kMaxDatagram> buffer_{};
  std::size_t size_ = 0;
  std::uint16_t count_ = 0;
  wire::SessionName session_{};
  wire::Sequence first_{};
  Duration due_{};

  // How far the receiver has been taken.
  wire::SessionName sent_session_{};
  wire::Sequence sent_end_{};
  Instant last_sent_{};
};

}  // namespace penstock::penctl
