#include "nic/readers.h"

#include <thread>

namespace penstock::nic {

Readers::Readers(unsigned workers)
    : state_{allocate_aligned<rte_rcu_qsbr>(rte_rcu_qsbr_get_memsize(workers))} {
  rte_rcu_qsbr_init(state_.get(), workers);
  for (unsigned worker = 0; worker < workers; ++worker) {
    rte_rcu_qsbr_thread_register(state_.get(), worker);
  }
}

void Readers::wait() {
  const std::uint64_t token = rte_rcu_qsbr_start(state_.get());
  // Yields, because the reader may be waiting for this very core.
  while (rte_rcu_qsbr_check(state_.get(), token, false) == 0) std::this_thread::yield();
}

}  // namespace penstock::nic
