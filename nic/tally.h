#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/bytes.h"
#include "base/counter.h"

namespace penstock::nic {

/// What became of a packet. Each one that is received or offered for sending ends up under exactly
/// one of the counts that follow its total.
enum class Count : std::uint8_t {
  kReceived,
  kDelivered,
  kControl,  ///< ARP, IGMP or ICMP
  kMalformed,
  kBadChecksum,
  kFragment,
  kOtherVlan,
  kOtherProtocol,
  kNoListener,
  kTooLongToReceive,
  kWorkerBusy,

  kOffered,
  kSent,
  kQueueFull,
  kUnreachable,
  kTooLongToSend,
  kNoBuffer,
  kSendFailed,
};

/// The counts of one worker on one port, in cache lines of their own.
class alignas(kCacheLine) Tally {
 public:
  static constexpr std::size_t kCounts = static_cast<std::size_t>(Count::kSendFailed) + 1;

  void add(Count count, std::uint64_t amount = 1) {
    counters_[static_cast<std::size_t>(count)].add(amount);
  }

  [[nodiscard]] std::uint64_t value(Count count) const {
    return counters_[static_cast<std::size_t>(count)].value();
  }

  /// Adds every count to `totals`, which is empty or came from this call. For any thread.
  void add_to(Readings& totals) const;

 private:
  std::array<Counter, kCounts> counters_;
};

}  // namespace penstock::nic
