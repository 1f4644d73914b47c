#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "base/clock.h"
#include "nic/ip/frame_writer.h"

namespace penstock::nic {

struct ArpMessage {
  enum class Operation : std::uint16_t { kRequest = 1, kReply = 2 };

  Operation operation = Operation::kRequest;
  Mac sender_mac;
  Ipv4 sender;
  Ipv4 target;
};

/// Nothing unless `body` is a request or a reply about IPv4 on Ethernet.
std::optional<ArpMessage> parse_arp(Bytes body);

Bytes write_arp_request(FrameWriter writer, Ipv4 target);
Bytes write_arp_reply(FrameWriter writer, const ArpMessage& request);

/// Decides when a neighbour is asked for its address, and when it counts as unreachable.
/// Used by one worker. Never allocates.
class ArpTimer {
 public:
  enum class Action { kWait, kAsk, kGiveUp };

  static constexpr unsigned kTries = 4;
  static constexpr Duration kRetry = std::chrono::milliseconds{250};
  static constexpr Duration kRetryUnreachable = std::chrono::seconds{1};
  static constexpr Duration kRefresh = std::chrono::seconds{30};

  /// Gives up once, after `kTries` questions with no answer. It goes on asking, more slowly.
  [[nodiscard]] Action poll(Instant now);
  void heard(Instant now);

 private:
  Instant due_ = Instant::min();
  unsigned unanswered_ = 0;
};

}  // namespace penstock::nic
