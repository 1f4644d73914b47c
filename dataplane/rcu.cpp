#include "dataplane/rcu.h"

#include <rte_rcu_qsbr.h>

namespace penstock::dataplane {

Rcu::Rcu(unsigned workers)
    : state_{nic::allocate_aligned<rte_rcu_qsbr>(rte_rcu_qsbr_get_memsize(workers))} {
  rte_rcu_qsbr_init(state_.get(), workers);
  // Workers stay online while they sleep, because they keep their plan between polls.
  for (unsigned worker = 0; worker < workers; ++worker) {
    rte_rcu_qsbr_thread_register(state_.get(), worker);
    rte_rcu_qsbr_thread_online(state_.get(), worker);
  }
}

void Rcu::quiescent(unsigned worker) const { rte_rcu_qsbr_quiescent(state_.get(), worker); }

void Rcu::await_whole_polls(const std::function<void()>& nudge) const {
  // The first grace period may end a poll that had already looked for a new plan.
  for (int period = 0; period < 2; ++period) {
    const std::uint64_t token = rte_rcu_qsbr_start(state_.get());
    while (rte_rcu_qsbr_check(state_.get(), token, false) == 0) nudge();
  }
}

}  // namespace penstock::dataplane
