#pragma once

#include <rte_rcu_qsbr.h>

#include "nic/aligned_block.h"

namespace penstock::nic {

/// Tells the updater when no worker can still be using something that it has just withdrawn.
///
/// A worker counts as a reader only inside a section, so one that sleeps, or that shares a test's
/// thread with the updater, holds nobody up. Entering costs one memory fence.
class Readers {
 public:
  class Section {
   public:
    Section(Readers& readers, unsigned worker) : state_{readers.state_.get()}, worker_{worker} {
      rte_rcu_qsbr_thread_online(state_, worker_);
    }
    Section(const Section&) = delete;
    Section& operator=(const Section&) = delete;
    ~Section() { rte_rcu_qsbr_thread_offline(state_, worker_); }

   private:
    rte_rcu_qsbr* state_;
    unsigned worker_;
  };

  explicit Readers(unsigned workers);

  /// Returns once every section that was open at the call has closed.
  void wait();

 private:
  AlignedBlock<rte_rcu_qsbr> state_;
};

}  // namespace penstock::nic
