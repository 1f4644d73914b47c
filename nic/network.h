#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "base/result.h"
#include "config/config.h"
#include "nic/pools.h"
#include "nic/port.h"

namespace penstock::nic {

class Device;
class RingPeer;

/// Starts DPDK, once for a process. The calling thread keeps the cores that it had.
/// Later calls change nothing, and return what the first did.
Result<> start_dpdk(const config::Config& config);

/// Gives a worker's thread its own caches in DPDK's pools, for as long as it lives.
class WorkerThread {
 public:
  WorkerThread();
  WorkerThread(const WorkerThread&) = delete;
  WorkerThread& operator=(const WorkerThread&) = delete;
  ~WorkerThread();

 private:
  bool registered_;
};

/// The ports and pools of one configuration. A process may open and close many in turn.
class Network {
 public:
  /// Starts DPDK if nobody has.
  static Result<std::unique_ptr<Network>> open(const config::Config& config);

  /// With one port, on a device that is not DPDK's. That has only 32, and a simulation needs more.
  static Result<std::unique_ptr<Network>> around(const config::Config& config,
                                                 std::unique_ptr<Device> device);

  Network();
  ~Network();

  /// In the order of `config.ports`.
  Port& port(std::size_t index) { return *ports_[index]; }
  Pools& pools(unsigned worker) { return pools_[worker]; }

  /// Call it often, from one thread.
  void check_links();

  /// The far end of a `ring` port.
  RingPeer& ring_peer(std::size_t index) { return *ring_peers_[index]; }

  [[nodiscard]] std::size_t receive_buffers_in_use(std::size_t port) const;
  /// Mbufs that are out of any pool, receive pools included.
  [[nodiscard]] std::size_t mbufs_in_use() const;

 private:
  Result<std::unique_ptr<Port>> open_port(const config::Port& settings);

  // The pools go last: a port may hold another's mbufs until it closes.
  std::vector<Pools> pools_;
  std::vector<Mempool> receive_pools_;
  std::vector<std::unique_ptr<RingPeer>> ring_peers_;  ///< null for other drivers
  std::vector<std::unique_ptr<Port>> ports_;
};

}  // namespace penstock::nic
