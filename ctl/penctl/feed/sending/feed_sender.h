#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "ctl/penctl/feed/sending/pace.h"
#include "ctl/penctl/feed/sending/udp.h"
#include "wire/framing.h"

namespace penstock::penctl {

/// Numbers events and sends them as a feed. Sleeps to keep its pace, with heartbeats meanwhile.
/// Once a stop is requested it sends no more events, and `close` tells how far it came.
class FeedSender {
 public:
  static constexpr std::size_t kMaxDatagram = 1472;

  struct Totals {
    std::uint64_t events = 0;
    std::uint64_t packets = 0;  ///< those with events
  };

  /// The socket must outlive the sender. With `iex`, it sends IEX-TP of that protocol and channel,
  /// and otherwise MoldUDP64.
  FeedSender(UdpSender& socket, Pace pace, std::optional<wire::iextp::Header> iex);

  /// Comes first, and again only after `close`.
  void open(const wire::SessionName& session, wire::Sequence first);

  /// Adds an event to the packet being filled, first sending that if the event cannot join it.
  Result<> add(Bytes event, Duration recorded_at);

  /// Sends the packet being filled, if there is one.
  Result<> flush();

  /// Leaves a gap in the numbers.
  Result<> skip(std::uint64_t count);

  /// Flushes, then tells the next number, so that a receiver that lost the last packets knows.
  /// Does nothing unless a session is open. Only MoldUDP64 can say that it has ended.
  Result<> close(bool end_session);

  [[nodiscard]] const Totals& totals() const { return totals_; }

 private:
  Result<> wait_until(Instant departure);
  Result<> send_empty(std::uint16_t count_field);
  Result<> send(MutableBytes packet, std::uint16_t count_field);

  UdpSender& socket_;
  Pace pace_;
  std::optional<wire::iextp::Header> iex_;
  std::size_t header_size_;
  Totals totals_;
  bool is_open_ = false;
  wire::SessionName session_{};
  wire::Sequence session_first_{};
  Instant last_sent_ = kNever;

  // The packet being filled.
  std::array<std::byte, kMaxDatagram> buffer_{};
  std::size_t size_ = header_size_;
  std::uint16_t count_ = 0;
  wire::Sequence first_{};
  Duration due_{};
};

}  // namespace penstock::penctl
