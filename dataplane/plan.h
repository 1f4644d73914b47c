#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "base/endpoint.h"
#include "base/format_id.h"
#include "base/patch.h"
#include "matcher/burst.h"
#include "plant/plant.h"

/// What the updater publishes and workers read. A plan owns none of the channels and streams that
/// it points to.
namespace penstock::dataplane {

class Channel;
class Conduit;
class DerivedChannel;
class Detour;
class Recorder;
class Shard;
class Stage;
struct StagePlan;
class Stream;
class Tap;
class Trunk;
struct TrunkPlan;

/// The appliance's logical clock. A burst takes a stamp after it has come in and before it goes
/// out, so whatever is published in answer to it has a higher one, on any channel.
using Stamps = std::atomic<std::uint64_t>;

struct ChannelPlan {
  struct Sender {
    FormatId format{};
    const schemas::Binding* binding = nullptr;
  };

  /// How one shard differs from the plan before.
  struct Difference {
    Patch patch;
    std::vector<matcher::TargetId> opened;
    std::vector<matcher::TargetId> changed;  ///< in their subscriptions
    std::vector<Stream*> bereft;  ///< opened without the orders that they followed before
    std::vector<Stream*> closed;
    std::vector<Detour*> detours;  ///< that begin here
  };

  /// A change that waits for its place in the feed.
  struct Booking {
    std::uint64_t id = 0;
    plant::Place place;
    bool is_late = false;  ///< its session is over
  };

  [[nodiscard]] const schemas::Binding* binding_of(FormatId format) const {
    const auto found = std::ranges::lower_bound(senders, format, {}, &Sender::format);
    return found != senders.end() && found->format == format ? found->binding : nullptr;
  }

  /// Of any event that its streams may hold.
  [[nodiscard]] const ndr::Format* format_of(FormatId format) const {
    for (const ndr::FormatPtr& each : consumer_formats) {
      if (each->id() == format) return each.get();
    }
    const schemas::Binding* binding = binding_of(format);
    return binding != nullptr ? binding->format.get() : nullptr;
  }

  /// The conduits' targets lie beyond all streams', and in the first shard.
  static constexpr matcher::TargetId conduit_target(std::size_t position, std::size_t shards) {
    return (plant::kMaxStreamsOfChannel / shards + 1 + position) * shards;
  }
  /// For each channel, the one that it has and the one that it is about to.
  static constexpr std::size_t kMaxConduits = 2 * plant::kMaxChannels;

  std::size_t targets = 0;                       ///< every stream's is lower
  std::vector<Sender> senders;                   ///< the formats that it takes, sorted by id
  std::vector<ndr::FormatPtr> consumer_formats;  ///< the newest first
  std::vector<Conduit*> conduits;  ///< to the channels that derive from it; some may be null

  std::vector<Stream*> causal;  ///< all in the first shard
  plant::Admission admission;

  std::optional<Booking> booking;  ///< the first
  // Digests of booked changes, by which twins know that they have the same.
  std::optional<std::uint64_t> kept_change;  ///< the one that this plan makes
  std::vector<std::uint64_t> coming_changes;

  // Workers take up every plan in turn, and read these only then.
  Patch reader_patch;
  std::string view;  ///< for the members, if it has changed
  std::vector<Difference> shards;
};

struct WorkerPlan {
  /// A line of a channel, or else where the requests of a shard's subscribers come in, or the
  /// packets of other appliances.
  struct Inlet {
    std::uint64_t address = 0;
    Channel* channel = nullptr;
    std::size_t line = 0;
    Shard* shard = nullptr;
    Trunk* trunk = nullptr;

    static std::uint64_t address_of(std::size_t port, Endpoint endpoint) {
      return std::uint64_t{port} << 48 | endpoint.key();
    }
  };

  struct Assignment {
    Channel* channel = nullptr;
    const ChannelPlan* plan = nullptr;
  };

  /// One half of a derived channel.
  struct Derivation {
    Stage* stage = nullptr;
    const StagePlan* plan = nullptr;
    DerivedChannel* channel = nullptr;
  };

  std::vector<Inlet> inlets;  ///< sorted by address
  std::vector<Assignment> channels;
  std::vector<Channel*> listening;  ///< those of them that are not derived
  /// Each after its sources, so that an event crosses the graph in one poll. None that is idle.
  std::vector<Derivation> derivations;
  std::vector<Tap*> taps;  ///< for its shards of other workers' channels
  // Of channels that have a journal.
  std::vector<Recorder*> recorders;
  std::vector<Shard*> journaled;
  std::vector<std::pair<Trunk*, const TrunkPlan*>> trunks;  ///< of channels in a cluster
  bool is_fed_by_others = false;
  std::uint64_t epoch = 0;
};

}  // namespace penstock::dataplane
