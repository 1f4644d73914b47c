#pragma once

#include <functional>
#include <memory>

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
  struct Free {
    void operator()(rte_rcu_qsbr* state) const;
  };

  std::unique_ptr<rte_rcu_qsbr, Free> state_;
};

}  // namespace penstock::dataplane
