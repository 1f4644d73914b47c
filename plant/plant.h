#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/endpoint.h"
#include "base/result.h"
#include "plant/cluster.h"
#include "plant/derivation.h"
#include "plant/journaling.h"

/// What the operator has asked for: the words that `ctl/` and `dataplane/` share.
namespace penstock::plant {

inline constexpr std::size_t kMaxChannels = 256;
inline constexpr std::size_t kMaxLines = 2;
inline constexpr std::size_t kMaxStreamsOfChannel = 65'536;
inline constexpr std::size_t kMaxFormatsOfChannel = 256;
inline constexpr std::size_t kMaxSubscriptions = 2'000'000;
inline constexpr std::size_t kMaxMembers = 256;  ///< of one channel
inline constexpr unsigned kHighestPriority = 7;

enum class Framing { kMoldUdp64, kIexTp, kNative };
enum class OnGap { kSkip, kContinue };
enum class OnFull { kDrop, kConflate, kClose };
enum class Publishers { kAnyone, kRegistered };

std::string_view to_string(Framing framing);
std::string_view to_string(OnGap on_gap);
std::string_view to_string(OnFull on_full);
std::string_view to_string(Publishers publishers);
Result<Framing> parse_framing(std::string_view text);
Result<OnGap> parse_on_gap(std::string_view text);
Result<OnFull> parse_on_full(std::string_view text);
Result<Publishers> parse_publishers(std::string_view text);

/// An IDL text with no includes, and those of its structs that are schemas.
struct IdlFile {
  std::string text;
  std::vector<std::string> schemas;

  friend bool operator==(const IdlFile&, const IdlFile&) = default;
};

/// Whose packets a channel takes.
struct Admission {
  std::vector<Subnet> sources;  ///< empty for any
  Publishers publishers = Publishers::kAnyone;
  std::vector<std::uint64_t>
      passes;  ///< of the registered ones; the control process works them out

  [[nodiscard]] bool admits(Ipv4 source) const {
    return sources.empty() ||
           std::ranges::any_of(sources, [=](Subnet each) { return each.contains(source); });
  }

  friend bool operator==(const Admission&, const Admission&) = default;
};

struct Channel {
  std::string name;
  std::string schema;
  std::string idl;  ///< a text with no includes that declares the schema; empty for a built-in one
  Framing framing = Framing::kMoldUdp64;
  std::vector<Endpoint> listen;      ///< a native channel has one, or none to be given a free port
  std::string via;                   ///< the name of a configured port; empty for the first
  std::optional<std::string> via_b;  ///< the B line's, if that differs
  std::optional<Endpoint> recover_from;
  bool from_start = false;
  Duration gap_timeout = std::chrono::milliseconds{50};
  Duration stale_after = std::chrono::seconds{5};
  unsigned workers = 1;  ///< that share its streams
  /// Where its first worker takes subscribers' requests, and each other on the next. 0 is any.
  std::uint16_t recovery_port = 0;
  std::optional<Endpoint> twin;  ///< the other appliance's `twin_listen`
  std::optional<Endpoint> twin_listen;
  std::string twin_via;
  /// How often a channel of this name has started without its state before. It is part of its
  /// streams' session names, so that a restart never reuses one.
  std::uint64_t incarnation = 0;
  bool on_demand = false;  ///< its publishers hold back what nobody wants
  bool is_direct = false;  ///< and send to its leases themselves
  std::optional<Derivation> derived;
  Admission admission;
  std::optional<Journaling> journal;
  // In a cluster.
  std::optional<Spread> cluster;
  std::optional<Route> route;

  /// Whether its feed, its code and its journal are on other appliances than this.
  [[nodiscard]] bool is_replica() const { return route && !route->is_home; }
  /// Without the parts that are for other appliances.
  [[nodiscard]] Channel as_run_here() const;
  /// Whether a data plane that runs it can go over to the other under its streams.
  [[nodiscard]] bool can_become(Channel other) const;
  [[nodiscard]] bool takes_publishers() const { return framing == Framing::kNative && !derived; }
  /// Of a derived one: whether it must run even with no subscriber.
  [[nodiscard]] bool is_restless() const {
    return derived->has_state || derived->is_paused || journal || cluster;
  }
  [[nodiscard]] bool derives_from(std::string_view source) const;

  friend bool operator==(const Channel&, const Channel&) = default;
};

/// So that each comes after those of them that it derives from, and otherwise as they are.
std::vector<const Channel*> sources_first(const std::vector<const Channel*>& channels);

/// When a stream's events leave, and what becomes of those that cannot.
struct Flow {
  std::uint64_t rate = 0;  ///< events a second; 0 for no limit
  unsigned priority = 0;
  std::uint64_t max_queue = 100'000;  ///< events
  OnFull on_full = OnFull::kDrop;
  Duration conflate{0};

  [[nodiscard]] bool may_conflate() const {
    return conflate != Duration::zero() || on_full == OnFull::kConflate;
  }
  /// Whether the clock has a say in which event gets which number.
  [[nodiscard]] bool depends_on_timing() const {
    return may_conflate() || on_full == OnFull::kClose;
  }

  friend bool operator==(const Flow&, const Flow&) = default;
};

/// All the subscriptions of a stream agree on these.
struct StreamOptions {
  Framing framing = Framing::kMoldUdp64;
  std::string via;     ///< the name of a configured port; empty for the first
  std::string follow;  ///< the name of the schema's life cycle; empty for none
  bool include_status = false;
  OnGap on_gap = OnGap::kSkip;
  Flow flow;
  bool runs_code = false;  ///< its subscriber can run a derived channel's code, and its own filter

  // Only a lease has these.
  bool is_paced = false;    ///< its subscriber says how far it has read a replay
  bool is_causal = false;   ///< it has stamps, by which its subscriber merges it with others
  std::string member;       ///< its subscriber's name in the channel's views; empty for none
  bool is_tracked = false;  ///< it has places, by which its subscriber turns to another appliance

  /// Conflation goes by what the code makes, so that must run first.
  [[nodiscard]] bool can_be_left_code() const { return runs_code && !flow.may_conflate(); }
  /// Whether it has something to say even while its channel is in no session.
  [[nodiscard]] bool is_always_open() const { return is_causal || !member.empty(); }

  friend bool operator==(const StreamOptions&, const StreamOptions&) = default;
};

struct Subscription {
  std::string name;
  std::string channel;
  std::string filter;  ///< empty passes every event
  Endpoint to;
  StreamOptions options;
  /// Set if the appliance chose `to`: a digest of the filter and options, which all who share that
  /// group have.
  std::string share;
  std::string owner;  ///< the id of the token that it ends with; empty for the plant's own
  std::optional<std::string>
      own_filter;  ///< as it was asked for, if `filter` has more forced on it

  bool has_snapshot = false;  ///< it begins with one, whenever it comes into force

  friend bool operator==(const Subscription&, const Subscription&) = default;
};

/// How a data plane's refusal starts if one subscription is at fault.
inline std::string prefix_for(std::string_view subscription) {
  return fmt::format("subscription '{}': ", subscription);
}

/// Just before an event of a channel's feed.
struct Place {
  std::string channel;
  std::string session;  ///< empty for the next that begins
  std::uint64_t number = 0;
  bool has_begun = false;  ///< so that if the feed is in another session, this one is over

  friend bool operator==(const Place&, const Place&) = default;
};

/// Reads `[SESSION:]N`.
Result<Place> parse_place(std::string_view text);

/// Who a channel's members are, from some place among its events on.
struct View {
  std::uint64_t number = 0;
  std::vector<std::string> members;  ///< the eldest first
  // Since the view before.
  std::vector<std::string> joined;
  std::vector<std::string> left;
  std::vector<std::string> failed;
};

/// Has a new subscription begin in its channel's past. It is never stored.
struct Rewind {
  std::string subscription;
  std::uint64_t position = 0;  ///< in the journal

  friend bool operator==(const Rewind&, const Rewind&) = default;
};

/// Made whole or not at all. Removals come first, and subscriptions last.
struct Change {
  std::vector<std::string> remove_subscriptions;
  std::vector<std::string> remove_channels;
  std::vector<Channel> add_channels;
  std::vector<Subscription> put_subscriptions;  ///< each is added, or replaces its namesake
  /// If set, it is booked for there, and has only subscriptions of that channel.
  std::optional<Place> at;
  /// If set, it is refused unless it leaves its subscriptions as they run. So all that it does is
  /// cancel what is booked for them, from this event of the running session on.
  std::optional<std::uint64_t> only_cancels_from;
  std::vector<Change> booked;            ///< in their order, for the channels that it adds
  std::vector<Channel> revise_channels;  ///< with another derivation, admission, retention or route
  std::vector<Rewind> rewinds;
  bool are_lapsed = false;  ///< the leases that it removes have run out
  std::vector<Interests> interests;

  /// The names of those that it puts or removes.
  [[nodiscard]] std::set<std::string_view> subscriptions() const;
  [[nodiscard]] std::size_t subscription_count() const {
    return put_subscriptions.size() + remove_subscriptions.size();
  }
  /// Returns true if it had any of them.
  bool leave_out(const std::set<std::string_view>& names);

  friend bool operator==(const Change&, const Change&) = default;
};

struct Plant {
  std::vector<Channel> channels;
  std::vector<Subscription> subscriptions;
  std::vector<Change> booked;  ///< in their order, for channels that are not running yet
};

/// A booked change, and the one that leads back to how things were before it.
struct Booking {
  Change change;
  Change undo;

  friend bool operator==(const Booking&, const Booking&) = default;
};

}  // namespace penstock::plant
