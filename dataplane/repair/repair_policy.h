#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/allowance.h"
#include "base/bytes.h"
#include "config/config.h"

namespace penstock::dataplane {

/// Whose requests one worker answers, and how many. Used by that worker.
class RepairPolicy {
 public:
  /// One host's use of one stream.
  struct Asker {
    Ipv4 host;
    std::uint64_t session = 0;
  };

  /// `networks` are the ports' own.
  RepairPolicy(const config::Repairs& settings, std::vector<Subnet> networks)
      : allowed_{settings.allow},
        networks_{std::move(networks)},
        rate_of_all_{settings.rate, kLeastBurst},
        rate_of_one_{settings.rate / 8, kLeastBurst} {}

  /// `destination` is that of the stream that it asks about, or else 0.0.0.0.
  [[nodiscard]] bool allows(Ipv4 host, std::size_t port, Ipv4 destination) const {
    if (!allowed_) {
      return host.is_loopback() || host == destination || networks_[port].contains(host);
    }
    return std::ranges::any_of(*allowed_, [&](Subnet each) { return each.contains(host); });
  }

  /// How many packets it may be sent now.
  [[nodiscard]] std::uint64_t available(Asker asker, Instant now) const {
    return std::min(of_all_.available(rate_of_all_, now),
                    of_each_.at(position_of(asker)).available(rate_of_one_, now));
  }

  void spend(Asker asker, std::uint64_t packets, Instant now) {
    of_all_.spend(rate_of_all_, packets, now);
    of_each_.at(position_of(asker)).spend(rate_of_one_, packets, now);
  }

 private:
  static constexpr std::uint64_t kLeastBurst = 8;
  static constexpr unsigned kBits = 12;

  /// The few that come to the same position share an allowance.
  static std::size_t position_of(Asker asker) {
    return (asker.session + asker.host.value) * kGoldenSpread >> (64 - kBits);
  }

  std::optional<std::vector<Subnet>> allowed_;
  std::vector<Subnet> networks_;
  Rate rate_of_all_;
  Rate rate_of_one_;
  Allowance of_all_;
  std::array<Allowance, 1 << kBits> of_each_{};
};

}  // namespace penstock::dataplane
