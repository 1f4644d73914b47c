#pragma once

#include <functional>

#include "nic/aligned_block.h"

struct rte_rcu_qsbr;

namespace penstock::dataplane {

/// Tells the updater when every worker has let go of what it has replaced.
class Rcu {
 public:
  explicit Rcu(unsigned workers);

  /// A worker calls this at the end of each poll.
  void quiescent(unsigned worker) const;

  /// Returns once every worker has made a whole poll that began after this call. While it waits it
  /// keeps calling `nudge`, which must get sleeping workers to poll.
  void await_whole_polls(const std::function<void()>& nudge) const;

 private:
  nic::AlignedBlock<rte_rcu_qsbr> state_;
};

}  // namespace penstock::dataplane
