#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/clock.h"
#include "wire/packet.h"

namespace penstock::wire {

/// The numbers of a session that are known to exist and have not come, and when to ask for each.
///
/// A reply is one packet. So a long hole is asked for in parts of about that size, and many
/// requests are under way at once. Used by one thread. Allocates only when it is made.
class Holes {
 public:
  /// The most requests that await their replies.
  static constexpr std::size_t kWindow = 32;

  struct Settings {
    Duration grace{0};  ///< before the first request, for another line to fill the hole
    Duration longest_retry{0};
  };

  struct Request {
    Sequence first{};
    std::uint16_t count = 0;
    unsigned earlier_tries = 0;
  };

  explicit Holes(Settings settings);

  /// Nothing is missing, and nothing from `first` on has come.
  void restart(Sequence first);
  /// Whatever is known from `first` on is missing, even if it had come.
  void miss_all_from(Sequence first, Instant now);
  void forget_before(Sequence next);

  /// Learns that the numbers before `end` exist.
  void expect(Sequence end, Instant ask_at);
  [[nodiscard]] Sequence known_end() const { return known_end_; }
  [[nodiscard]] bool empty() const { return holes_.empty(); }

  /// Takes note of a packet. Returns how many of its events had not come before.
  std::uint64_t fill(const Packet& packet, Instant now) {
    if (packet.first != known_end_) [[unlikely]] {
      return fill_out_of_turn(packet, now);
    }
    known_end_ = packet.end();
    return packet.events.size();
  }
  /// Comes before `fill`, for a packet that answers a request.
  void note_reply(const Packet& packet, Instant now);

  /// Call it until it gives nothing.
  std::optional<Request> next_request(Instant now);
  [[nodiscard]] Instant deadline() const;

 private:
  /// Past this, holes are joined, and some events are asked for that have come.
  static constexpr std::size_t kCapacity = 4096;

  struct Hole {
    Sequence first{};
    Sequence end{};
    Instant ask_at;
    Instant asked_at;
    unsigned tries = 0;
  };
  using Iterator = std::vector<Hole>::iterator;

  std::uint64_t fill_out_of_turn(const Packet& packet, Instant now);
  std::uint64_t remove(Sequence first, Sequence end);
  Iterator first_ending_after(Sequence number);
  [[nodiscard]] Duration retry_after(unsigned tries) const;

  Settings settings_;
  std::vector<Hole> holes_;  ///< in order
  Sequence known_end_{};
  std::uint64_t part_size_ = 32;
  Duration round_trip_{0};
};

}  // namespace penstock::wire
