#pragma once

#include <atomic>
#include <functional>
#include <thread>
#include <vector>

#include "base/cores.h"

namespace penstock::bench {

/// Pins the calling thread to one core for as long as it lives, and keeps a thread spinning on
/// another, which has its own caches in DPDK's pools.
class TwoCores {
 public:
  /// Throws if the process has only one.
  TwoCores();
  TwoCores(const TwoCores&) = delete;
  TwoCores& operator=(const TwoCores&) = delete;
  ~TwoCores();

  void start_on_other(std::function<void()> job);
  void await_other() const;
  void run_on_other(std::function<void()> job) {
    start_on_other(std::move(job));
    await_other();
  }

 private:
  std::vector<unsigned> allowed_ = allowed_cores();
  std::function<void()> job_;
  std::atomic<bool> has_job_ = false;
  std::jthread other_;
};

}  // namespace penstock::bench
