#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/endpoint.h"
#include "wire/moldudp64.h"

namespace penstock::wire::capture {

/// Picks one feed out of a capture that may hold several.
///
/// Unless they are named, the feed's lines are the first destination met, and a second that
/// carries the same session at about the same numbers, and does not contradict the first.
class Lines {
 public:
  static constexpr std::size_t kMaxLines = 2;

  /// `named` holds at most `kMaxLines` destinations.
  explicit Lines(std::vector<Endpoint> named) : lines_{std::move(named)}, named_{!lines_.empty()} {}

  /// The line that a packet came by, or none if it belongs to another feed.
  std::optional<unsigned> line_of(Endpoint destination, const Packet& packet);

  /// Whether a feed was left out that the user may not know of.
  [[nodiscard]] bool left_out_unasked() const { return !named_ && !others_.empty(); }

  /// The destinations that were read, such as "233.54.12.111:26477 and 233.49.196.111:26477".
  [[nodiscard]] std::string describe_lines() const;

  /// An indented row for each destination that was left out, each after a line break.
  [[nodiscard]] std::string describe_others() const;

 private:
  struct Other {
    SessionName session{};
    std::uint64_t packets = 0;
    bool contradicted = false;
  };

  /// The first event of a recent packet on the first line.
  struct Sample {
    Sequence number{};
    std::size_t digest = 0;
  };

  [[nodiscard]] bool may_join(Endpoint destination, const Packet& packet) const;
  [[nodiscard]] bool contradicts(const Packet& packet) const;
  [[nodiscard]] bool has_vacancy() const { return !named_ && lines_.size() < kMaxLines; }
  void remember(const Packet& packet);
  void leave_out(Endpoint destination, const Packet& packet);

  std::vector<Endpoint> lines_;
  bool named_;
  SessionName session_{};
  Sequence reached_{};
  std::array<Sample, 1021> samples_{};  // a prime, since packets often hold equal counts
  std::map<Endpoint, Other> others_;
};

}  // namespace penstock::wire::capture
