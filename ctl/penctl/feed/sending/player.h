#pragma once

#include "ctl/penctl/feed/consumer.h"
#include "ctl/penctl/feed/sending/feed_sender.h"
#include "ctl/penctl/stop.h"
#include "schemas/schema.h"

namespace penstock::penctl {

/// Sends a recorded feed on, with its sessions, numbers and gaps.
class Player final : public Consumer {
 public:
  struct Options {
    /// For a file with no packets: the schema that finds each event's time. Null for a capture.
    const schemas::Schema* schema = nullptr;
    bool ends_sessions = false;
  };

  /// The sender and the schema must outlive the player.
  Player(Settings settings, FeedSender& sender, Options options)
      : Consumer{settings}, sender_{sender}, options_{options} {}

  void take(wire::Sequence first, std::span<const Bytes> events) override;
  Result<> flush() override;
  [[nodiscard]] bool is_done() const override { return !sent_ || stop_requested(); }

 private:
  void session_began(const wire::SessionName& name, wire::Sequence first) override;
  void skipped(std::uint64_t count) override;
  void session_ended(bool by_packet) override;

  Result<> send(std::span<const Bytes> events);

  FeedSender& sender_;
  Options options_;
  Result<> sent_;
};

}  // namespace penstock::penctl
