#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/clock.h"
#include "ctl/daemon/cluster/agreement/accord.h"

namespace penstock::ctl::cluster {

/// One appliance's side of who leads one channel. It says what to write as the claim, which must be
/// done only if that is still as the accord has it. It has no socket or clock.
///
/// A home tells a publisher that an event is safe once every standby that the claim has in step
/// holds it, and only one of those may go on with its list. So a standby is awaited before the
/// claim names it, and until the claim no longer does.
class Succession {
 public:
  /// What the data plane here is doing with the channel.
  struct Standing {
    std::uint64_t incarnation = 0;
    const plant::TrunkReport& trunk;
    /// No new term is lower. A time keeps them rising for clients that outlast a channel or etcd.
    std::uint64_t least_term = 1;
  };

  std::optional<Claim> step(const plant::Channel& channel, const Member& self, Standing standing,
                            const Accord& accord, Instant now);
  /// For the route, which must be in force before what `step` has returned is written.
  [[nodiscard]] std::vector<Seat> awaited(const plant::Channel& channel,
                                          const Accord& accord) const;

 private:
  struct Situation;

  std::optional<Claim> keep(const Situation& situation, const Claim& claim, Instant now);
  std::optional<Claim> contend(const Situation& situation, Instant now);
  [[nodiscard]] std::vector<std::string> in_step(const Situation& situation, const Claim& claim,
                                                 Instant now) const;

  Instant vacant_since_ = kNever;
  Instant leading_since_ = kNever;
  std::set<std::string> heard_;
  // A write that seemed to fail may yet be made, for as long as the claim stays as it was.
  std::set<std::string> proposed_;
  Revision proposed_at_ = 0;
};

}  // namespace penstock::ctl::cluster
