#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "dataplane/plan.h"
#include "dataplane/repair/postbox.h"
#include "dataplane/site.h"

namespace penstock::dataplane {

/// The addresses at which one channel listens: for its feed and its peers, on its first worker, and
/// for its subscribers' requests, on each shard's.
class Inlets {
 public:
  Inlets(Site& site, std::span<const unsigned> workers) : site_{site}, workers_{workers} {}

  /// `line` is what the channel is told with each datagram. Returns the address, with its port.
  Result<Endpoint> open_line(std::size_t line, std::size_t port, Endpoint address);
  /// The same, with a way from there to `peer`, which must go first.
  Result<Postbox> open_to(Endpoint peer, std::size_t line, std::size_t port, Endpoint address);
  /// Each shard has the next UDP port from `first_port` on, or any if that is 0.
  Result<Endpoint> open_recovery(std::size_t shard, std::size_t port, std::uint16_t first_port);

  /// `plans` has one for each worker.
  void assign_to(std::span<WorkerPlan> plans, Channel& channel) const;

 private:
  struct Line {
    std::size_t number = 0;
    std::size_t port = 0;
    std::unique_ptr<nic::Listener> listener;
  };

  [[nodiscard]] std::size_t first_like(std::size_t port) const;

  Site& site_;
  std::span<const unsigned> workers_;
  std::vector<Line> lines_;
  /// By each shard and port that have had a stream which takes requests.
  std::map<std::pair<std::size_t, std::size_t>, std::unique_ptr<nic::Listener>> recovery_;
};

}  // namespace penstock::dataplane
