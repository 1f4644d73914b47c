#pragma once

#include <cstddef>
#include <memory>

#include "base/result.h"
#include "config/config.h"
#include "nic/pools.h"
#include "nic/port.h"

namespace penstock::nic {

/// Starts DPDK, once for a process. The calling thread keeps the cores that it had.
Result<> start_dpdk(const config::Config& config);

/// Gives a worker's thread its own caches in DPDK's pools, for as long as it lives.
class WorkerThread {
 public:
  WorkerThread();
  WorkerThread(const WorkerThread&) = delete;
  WorkerThread& operator=(const WorkerThread&) = delete;
  ~WorkerThread();
};

/// The ports and pools of one configuration. A process may open and close many in turn.
class Network {
 public:
  static Result<std::unique_ptr<Network>> open(const config::Config& config);

  /// In the order of `config.ports`.
  Port& port(std::size_t index);
  Pools& pools(unsigned worker);

  /// Mbufs that are out of any pool, receive pools included.
  [[nodiscard]] std::size_t mbufs_in_use() const;
};

}  // namespace penstock::nic
