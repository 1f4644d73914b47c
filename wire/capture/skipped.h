#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

namespace penstock::wire::capture {

/// Why a captured packet is not part of the feed being read.
enum class Skip {
  kUnknownLink,
  kNotIpv4,
  kNotUdp,
  kFragment,
  kSnapped,
  kBadHeader,
  kNotAFeed,
  kMoldUdp64,  ///< this and the next, when the other framing is being read
  kIexTp,
  kOtherDestination,
};

/// Counts skipped packets by reason.
class Skipped {
 public:
  static constexpr std::size_t kReasons = static_cast<std::size_t>(Skip::kOtherDestination) + 1;

  void add(Skip reason) { ++counts_[static_cast<std::size_t>(reason)]; }
  [[nodiscard]] std::uint64_t count(Skip reason) const {
    return counts_[static_cast<std::size_t>(reason)];
  }
  [[nodiscard]] std::uint64_t total() const;

  /// Such as "skipped 3 packets: 2 not IPv4, 1 not UDP".
  [[nodiscard]] std::string describe() const;

 private:
  std::array<std::uint64_t, kReasons> counts_{};
};

}  // namespace penstock::wire::capture
