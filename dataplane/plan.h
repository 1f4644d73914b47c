#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/endpoint.h"
#include "base/format_id.h"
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

  struct Sender {
    FormatId format{};
    const schemas::Binding* binding = nullptr;
  };

  [[nodiscard]] const schemas::Binding* binding_of(FormatId format) const {
    const auto found = std::ranges::lower_bound(senders, format, {}, &Sender::format);
    return found != senders.end() && found->format == format ? found->binding : nullptr;
  }

  std::unique_ptr<const matcher::Selection> selection;
  std::vector<Outlet> outlets;  ///< one for each of the selection's targets
  bool is_verbatim = false;     ///< the channel is a feed, and every stream has its framing
  std::vector<Sender> senders;  ///< the formats that it takes, sorted by id
  /// How it differs from the plan before it. A worker takes up every plan in turn.
  std::vector<matcher::TargetId> opened;
  std::vector<Stream*> closed;
};

struct WorkerPlan {
  struct Inlet {
    std::uint64_t address = 0;
    Channel* channel = nullptr;
    std::optional<std::size_t> line;  ///< none where subscribers' requests come in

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
