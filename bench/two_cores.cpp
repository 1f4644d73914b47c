#include "bench/two_cores.h"

#include <stdexcept>
#include <tuple>

#include "nic/network.h"
#include "tests/support/must.h"

namespace penstock::bench {

TwoCores::TwoCores() {
  if (allowed_.size() < 2) throw std::runtime_error{"this benchmark needs two cores"};
  must(run_on({allowed_.back()}));
  other_ = std::jthread{[this, core = allowed_[allowed_.size() - 2]](const std::stop_token& stop) {
    must(run_on({core}));
    const nic::WorkerThread caches;
    while (!stop.stop_requested()) {
      if (!has_job_) continue;
      job_();
      has_job_ = false;
    }
  }};
}

TwoCores::~TwoCores() { std::ignore = run_on(allowed_); }

void TwoCores::start_on_other(std::function<void()> job) {
  job_ = std::move(job);
  has_job_ = true;
}

void TwoCores::await_other() const {
  while (has_job_) rte_pause();
}

}  // namespace penstock::bench
