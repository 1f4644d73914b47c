#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/counter.h"
#include "base/endpoint.h"
#include "base/result.h"

/// What a channel is in a cluster, and what one appliance's data plane is told of that.
namespace penstock::plant {

/// An appliance's number in its cluster, from 1.
using Seat = unsigned;

inline constexpr Seat kMaxAppliances = 127;
inline constexpr unsigned kMaxTolerance = 7;
inline constexpr unsigned kMaxDepth = 16;
inline constexpr std::size_t kMaxHomes = kMaxTolerance + 1;
/// The parts that rendezvous routing splits a channel's keys into.
inline constexpr std::size_t kRendezvousStrands = 4;

enum class Routing { kContent, kFlood, kRendezvous };
enum class Mode { kReliable, kFast };

std::string_view to_string(Routing routing);
std::string_view to_string(Mode mode);
Result<Routing> parse_routing(std::string_view text);
Result<Mode> parse_mode(std::string_view text);

/// How a channel spreads over a cluster. Every appliance has the same.
struct Spread {
  std::vector<std::string> homes;  ///< the appliances that may sequence it, the favourite first
  Routing routing = Routing::kContent;
  Mode mode = Mode::kReliable;
  unsigned tolerance = 1;
  unsigned depth = 0;  ///< how far towards the home an appliance may link; 0 for the usual

  // The control process works these out.
  std::uint64_t id = 0;  ///< tells it from an earlier channel of its name
  unsigned number = 0;   ///< its links use this UDP port, counted from each appliance's first
  std::string added_at;

  [[nodiscard]] unsigned reach() const {
    constexpr unsigned kUsualForSoftLinks = 4;
    if (depth != 0) return depth;
    return mode == Mode::kFast ? std::max(tolerance + 1, kUsualForSoftLinks) : tolerance + 1;
  }
  [[nodiscard]] std::size_t strands() const {
    return routing == Routing::kRendezvous ? kRendezvousStrands : 1;
  }

  friend bool operator==(const Spread&, const Spread&) = default;
};

/// A way to get a channel's events.
struct Path {
  Seat source = 0;
  Seat via = 0;  ///< passes the packets on, for when the direct link is down; 0 for none
  /// If set, a soft link may skip the source. These are the others who are served through it.
  std::optional<std::vector<Seat>> sharers;

  friend bool operator==(const Path&, const Path&) = default;
};

struct StrandRoute {
  std::vector<Path> paths;  ///< the best first
  std::vector<Seat> keeps;  ///< whose events it takes, even while they do not ask it for them
  bool matches = false;     ///< it works out here who wants each event

  friend bool operator==(const StrandRoute&, const StrandRoute&) = default;
};

struct Peer {
  Seat seat = 0;
  Endpoint address;

  friend bool operator==(const Peer&, const Peer&) = default;
};

/// The right to sequence a channel. A higher term fences off a lower one.
struct Lead {
  std::uint64_t term = 0;
  std::uint64_t incarnation = 0;  ///< the channel's, when it was claimed
  bool is_sole = false;           ///< nobody else could, so it lasts through restarts
  bool continues = false;         ///< it has all that the publishers have been told is safe
  std::vector<Seat> awaited;      ///< the standbys that must have an event before it is safe

  /// The term on the wire, in which the channel's restarts since then count too. 0 if it has
  /// lapsed.
  [[nodiscard]] std::uint64_t term_in(std::uint64_t present_incarnation) const {
    constexpr unsigned kBits = 16;
    const std::uint64_t restarts = present_incarnation - incarnation;
    return restarts == 0 || (is_sole && restarts >> kBits == 0) ? (term << kBits) + restarts : 0;
  }

  friend bool operator==(const Lead&, const Lead&) = default;
};

/// One appliance's part in a channel.
struct Route {
  Seat self = 0;
  bool is_home = false;    ///< it is among the homes, whether it leads or not
  bool has_lines = false;  ///< the channel's `listen` and ports are meant for it
  bool takes_publishers = false;
  std::string key;  ///< of the links' signatures
  Endpoint listen;
  std::vector<Peer> peers;
  std::vector<StrandRoute> strands;
  std::optional<Lead> lead;

  friend bool operator==(const Route&, const Route&) = default;
};

struct Want {
  std::string filter;
  std::string follow;
  bool include_status = false;

  friend auto operator<=>(const Want&, const Want&) = default;
};

/// What one appliance's subscribers want of a channel, less what other filters cover.
struct Interest {
  Seat seat = 0;
  std::vector<Want> wants;

  friend bool operator==(const Interest&, const Interest&) = default;
};

/// Brings a data plane's interests in a channel up to a revision of the cluster. It is not stored.
struct Interests {
  std::string channel;
  std::uint64_t revision = 0;
  std::uint64_t since = 0;  ///< the revision that it is thought to have
  std::vector<Interest> changed;

  friend bool operator==(const Interests&, const Interests&) = default;
};

/// The events that go from this appliance to another.
struct LinkReport {
  Seat to = 0;
  Seat via = 0;
  bool is_in_use = false;
  std::vector<Seat> serves;
  Readings counters;
};

struct TrunkReport {
  std::string state;  ///< leading, fed or cut off
  std::uint64_t term = 0;
  std::uint64_t interests = 0;  ///< the revision of those that it has been given
  std::uint64_t routed = 0;     ///< the revision of those that its input was chosen by
  unsigned hops = 0;
  std::vector<Path> sources;  ///< for each strand, while it is fed
  bool has_soft_link = false;
  // While it leads.
  std::vector<Seat> standbys;  ///< that it hears from
  std::vector<Seat> in_step;   ///< that have all that is safe
  std::vector<LinkReport> links;
};

}  // namespace penstock::plant
