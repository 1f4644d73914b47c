#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/endpoint.h"
#include "wire/capture/recent_events.h"
#include "wire/packet.h"

namespace penstock::wire::capture {

/// Picks one feed out of a capture that may hold several.
///
/// Unless they are named, the A line is the first destination met. Another is the B line only once
/// both have carried the same event under the same number, and only until they disagree on one.
/// An exchange may give all its feeds of a day one session name, so the name alone proves nothing.
class Lines {
 public:
  static constexpr std::size_t kMaxLines = 2;

  /// `named` holds at most `kMaxLines` destinations.
  explicit Lines(std::vector<Endpoint> named) : lines_{std::move(named)}, named_{!lines_.empty()} {}

  /// Weighs a packet as evidence. Each comes here first, and later, in order, to `line_of`.
  void observe(Endpoint destination, const Packet& packet);

  /// Whether it is worth observing further packets before asking for this destination's line.
  [[nodiscard]] bool is_in_doubt(Endpoint destination) const;

  /// The line that a packet came by, or none if it belongs to another feed. Ends the doubt.
  std::optional<unsigned> line_of(Endpoint destination);

  [[nodiscard]] bool are_named() const { return named_; }
  [[nodiscard]] bool is_line(Endpoint destination) const;

  /// Whether a feed was left out that the user may not know of.
  [[nodiscard]] bool left_out_unasked() const;

  /// The first number under which the two lines that were read carried different events.
  [[nodiscard]] std::optional<Sequence> disagreement() const;

  /// The destinations that were read, such as "233.54.12.111:26477 and 233.49.196.111:26477".
  [[nodiscard]] std::string describe_lines() const;

  /// An indented row for each destination that was left out, each after a line break.
  [[nodiscard]] std::string describe_others() const;

 private:
  /// What is known of a destination.
  struct Record {
    SessionName session{};
    bool has_sent_events = false;
    bool in_doubt = false;
    std::uint64_t agreements = 0;  ///< with the A line
    std::optional<Sequence> disagreement;
    std::uint64_t packets_left_out = 0;
  };

  [[nodiscard]] bool has_vacancy() const { return !named_ && lines_.size() < kMaxLines; }
  void compare(Endpoint destination, const Packet& packet);

  std::vector<Endpoint> lines_;
  bool named_;
  std::map<Endpoint, Record> records_;
  SessionName session_{};  ///< the A line's latest
  std::uint64_t restarts_ = 0;
  RecentEvents on_a_line_;
  RecentEvents on_others_;
};

}  // namespace penstock::wire::capture
