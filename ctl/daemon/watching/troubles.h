#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/clock.h"
#include "plant/report.h"

namespace penstock::ctl {

struct Trouble {
  /// The gravest first.
  enum class Kind { kOutage, kGap, kSlow, kWarning };

  Kind kind = Kind::kGap;
  std::string channel;         ///< empty for a port's
  std::optional<Endpoint> to;  ///< of a stream's
  std::string port;
  std::string_view counter;  ///< empty for a state, which lasts while it is listed
  std::string what;
  std::uint64_t count = 0;  ///< of events or packets, in all
  Instant latest;           ///< when it was last seen to get worse
};

/// Finds in successive reports what is being lost and where, and remembers when.
///
/// Streams come a page in a report, so a report's size does not depend on how many have trouble.
class Troubles {
 public:
  static constexpr std::uint64_t kStreamsInReport = 1000;
  /// For this long after it last got worse, a trouble is active.
  static constexpr Duration kActiveFor = std::chrono::seconds{30};

  /// Of one channel's streams. The sums keep what streams that are gone have added.
  struct StreamTotals {
    std::uint64_t lost = 0;
    std::uint64_t lapses = 0;
    std::uint64_t active = 0;  ///< streams
  };

  struct Listing {
    std::vector<Trouble> first;  ///< the active ones first, and then by kind
    std::size_t more = 0;
  };

  /// What to ask for the next report.
  [[nodiscard]] const plant::Inquiry& inquiry() const { return inquiry_; }
  /// Returns how many events the report's streams have left out since they were last seen.
  std::uint64_t take(const plant::Report& report, Instant now);

  [[nodiscard]] Listing list(std::size_t most, Instant now) const;
  [[nodiscard]] std::map<std::string, StreamTotals> stream_totals(Instant now) const;

  static bool is_active(const Trouble& trouble, Instant now) {
    return now - trouble.latest < kActiveFor;
  }

 private:
  struct Stream {
    Trouble trouble;
    std::uint64_t lapses = 0;
    std::uint64_t round = 0;                ///< in which it was last reported
    std::array<std::uint64_t, 4> losses{};  ///< by their cause
  };

  /// Its channel, its port, and its counter or else its words.
  using Key = std::tuple<std::string, std::string, std::string>;

  void take_channels_and_ports(const plant::Report& report, Instant now, Instant news_at);
  std::uint64_t take_stream(const plant::StreamReport& stream, Instant news_at);
  void turn_page(const plant::Report& report);

  plant::Inquiry inquiry_{.max_streams = kStreamsInReport, .only_slow_streams = true};
  std::uint64_t round_ = 0;  ///< of pages through all the streams
  Duration age_{};           ///< of the data plane, at the latest report
  std::map<Key, Trouble> of_channels_and_ports_;
  std::map<std::pair<std::string, Endpoint>, Stream> streams_;
  std::map<std::string, StreamTotals> totals_;
};

}  // namespace penstock::ctl
