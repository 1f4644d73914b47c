#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/endpoint.h"
#include "matcher/selection.h"

/// What the updater publishes and workers read. A plan never changes, and owns none of the channels
/// and streams that it points to.
namespace penstock::dataplane {

class Channel;
class Stream;

struct ChannelPlan {
  struct Outlet {
    Stream* stream = nullptr;         ///< null where the target is not in use
    std::uint64_t subscriptions = 0;  ///< a hash of them
  };

  std::unique_ptr<const matcher::Selection> selection;
  std::vector<Outlet> outlets;  ///< one for each of the selection's targets
  /// How it differs from the plan before it. A worker takes up every plan in turn.
  std::vector<matcher::TargetId> opened;
  std::vector<Stream*> closed;
};

struct WorkerPlan {
  struct Inlet {
    std::uint64_t address = 0;
    Channel* channel = nullptr;
    std::size_t line = 0;

    static std::uint64_t address_of(std::size_t port, Endpoint endpoint) {
      return std::uint64_t{port} << 48 | endpoint.key();
    }
  };

  struct Assignment {
    Channel* channel = nullptr;
    const ChannelPlan* plan = nullptr;
  };

  std::vector<Inlet> inlets;  ///< sorted by address
  std::vector<Assignment> channels;
};

}  // namespace penstock::dataplane
