#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "wire/native/packet.h"
#include "wire/native/restraint.h"
#include "wire/native/retry_timer.h"

namespace penstock::wire::native {

/// A publisher's end of the protocol, with no socket or clock. It packs events, keeps them until
/// the appliance has them, and sends no more than the appliance has room for. Used by one thread.
///
/// An event leaves at once while little is in flight. Otherwise it is packed with later ones, and
/// packets leave in whole runs, which cost the kernel little more than one packet.
/// If the appliance has forgotten the session, it opens again and resends what is unacknowledged.
class Sender {
 public:
  struct Settings {
    std::uint64_t session = 0;  ///< random, and not 0
    std::string channel;
    FormatId format{};
    std::vector<std::byte> description;
    std::size_t max_datagram = 1472;  ///< what the path carries; the appliance may lower it
    std::size_t max_unacknowledged_bytes = std::size_t{4} << 20;
    bool is_durable = false;  ///< an event counts as acknowledged only once it is on the disk
    bool yields = false;      ///< it slows down when it finds a queue on the path
  };

  enum class State : std::uint8_t { kOpening, kOpen, kRefused };

  explicit Sender(Settings settings);

  /// False until it has opened once, and while too much is unacknowledged.
  [[nodiscard]] bool has_room() const {
    return has_opened_ && state_ != State::kRefused &&
           queued_bytes_ < settings_.max_unacknowledged_bytes;
  }
  /// Copies an event of 1 to `kMaxEventSize` bytes, given in pieces. There must be room.
  void push(std::span<const Bytes> pieces) { push(settings_.format, pieces); }
  /// The same for a lane.
  void push(FormatId format, std::span<const Bytes> pieces);
  /// The same for a notice that so many events were left out, or 0 if that is not known.
  void push_gap(std::uint64_t count);

  /// For a channel that takes only registered publishers.
  void set_pass(std::optional<std::uint64_t> pass) { pass_ = pass; }

  /// Takes a datagram from the appliance. Ignores one that is not a reply to this session.
  void accept(Bytes datagram, Instant now);

  /// The datagrams to send now, valid until the next call of any method that is not const.
  /// Call it after `push`, after `accept`, and at the deadline.
  std::span<const Bytes> poll(Instant now);
  [[nodiscard]] Instant deadline() const { return std::min(timer_.due(), probe_due_); }
  /// Whether the latest `poll` left packets to wait for a reply, and pushes since have changed
  /// nothing. While it is so, `push` needs no `poll`.
  [[nodiscard]] bool is_holding() const { return is_holding_; }
  /// Whether a reply could let more leave than a `poll` would send now.
  [[nodiscard]] bool needs_reply() const { return sendable() != queue_.size() - first_unsent_; }

  /// The datagram that tells the appliance to forget this publisher, and how far it had got, with
  /// so many more events that it left out.
  Bytes farewell(std::uint64_t left_out = 0);

  [[nodiscard]] std::uint64_t session() const { return settings_.session; }
  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] const std::string& refusal() const { return refusal_; }
  [[nodiscard]] std::uint64_t pushed() const { return next_number_ - 1; }
  [[nodiscard]] std::uint64_t acknowledged() const { return safe_before() - 1; }
  /// Acknowledged events that the appliance dropped as bad.
  [[nodiscard]] std::uint64_t malformed() const { return malformed_before_ + malformed_; }
  [[nodiscard]] std::uint64_t resent_packets() const { return resent_packets_; }
  /// Since when a reply has been awaited and none has come, or `kNever`.
  [[nodiscard]] Instant silent_since() const { return silent_since_; }

 private:
  struct Queued {
    Position end;
    bool is_sealed = false;  ///< takes no more events
    unsigned sends = 0;
    Instant first_sent_at;
    std::vector<std::byte> room;
    std::size_t size = 0;

    /// Returns the start of so many more bytes.
    std::byte* extend(std::size_t bytes) {
      __builtin_prefetch(room.data() + size + 4 * kCacheLine, 1);  // unlocking waits for stores
      return &room[std::exchange(size, size + bytes)];
    }
  };

  Queued& add_packet(const Body& body);
  void push_record(FormatId format, std::span<const Bytes> pieces, std::size_t size);
  void push_fragments(FormatId format, std::span<const Bytes> pieces, std::size_t size);
  void take(Position position, const Ack& ack, Instant now);
  void measure(const Queued& arrived, Instant now);
  void acknowledge(Position position);
  void reopen(Instant now);
  void send_open();
  void probe(Instant now);
  [[nodiscard]] std::uint64_t safe_before() const {
    return keeps_until_stored_ ? stored_ : acknowledged_.number;
  }
  void send_queued(Instant now);
  [[nodiscard]] std::size_t sendable() const;
  [[nodiscard]] std::size_t run() const;

  Settings settings_;
  std::optional<std::uint64_t> pass_;
  State state_ = State::kOpening;
  bool has_opened_ = false;
  std::string refusal_;
  std::size_t window_ = 0;
  /// What the path has shown that it carries. A loss costs a whole window, so it starts small
  /// again.
  std::size_t proven_window_ = 0;
  std::optional<Restraint> restraint_;
  bool is_holding_ = false;

  std::uint64_t next_number_ = 1;
  Position acknowledged_;
  std::uint64_t stored_ = 1;
  bool keeps_until_stored_ = settings_.is_durable;  ///< or else the appliance has asked it to
  Instant probe_due_ = kNever;
  bool has_gone_back_ = false;  ///< since the last progress
  /// An event's packets stay until all of it is acknowledged, since a restart needs it whole.
  std::deque<Queued> queue_;
  std::size_t queued_bytes_ = 0;
  std::size_t first_unacknowledged_ = 0;  ///< these two are positions in the queue
  std::size_t first_unsent_ = 0;
  std::vector<std::vector<std::byte>> spare_;

  RetryTimer timer_;
  Instant silent_since_ = kNever;
  std::vector<std::byte> control_;
  std::vector<Bytes> outgoing_;

  std::uint64_t malformed_ = 0;
  std::uint64_t malformed_before_ = 0;  ///< the last opening
  std::uint64_t resent_packets_ = 0;
};

}  // namespace penstock::wire::native
