#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/endpoint.h"
#include "base/result.h"

/// What the operator has asked for: the words that `ctl/` and `dataplane/` share.
namespace penstock::plant {

inline constexpr std::size_t kMaxChannels = 256;
inline constexpr std::size_t kMaxLines = 2;
inline constexpr std::size_t kMaxStreamsOfChannel = 65'536;
inline constexpr std::size_t kMaxFormatsOfChannel = 256;
inline constexpr std::size_t kMaxSubscriptions = 2'000'000;

enum class Framing { kMoldUdp64, kIexTp, kNative };
enum class OnGap { kSkip, kContinue };

std::string_view to_string(Framing framing);
std::string_view to_string(OnGap on_gap);
Result<Framing> parse_framing(std::string_view text);
Result<OnGap> parse_on_gap(std::string_view text);

/// An IDL text with no includes, and those of its structs that are schemas.
struct IdlFile {
  std::string text;
  std::vector<std::string> schemas;

  friend bool operator==(const IdlFile&, const IdlFile&) = default;
};

struct Channel {
  std::string name;
  std::string schema;
  std::string idl;  ///< a text with no includes that declares the schema; empty for a built-in one
  Framing framing = Framing::kMoldUdp64;
  std::vector<Endpoint> listen;  ///< a native channel has one, or none to be given a free port
  std::string via;               ///< the name of a configured port; empty for the first
  Duration gap_timeout = std::chrono::milliseconds{50};
  Duration stale_after = std::chrono::seconds{5};
  unsigned workers = 1;  ///< that share its streams
  /// How often a channel of this name has started without its state before. It is part of its
  /// streams' session names, so that a restart never reuses one.
  std::uint64_t incarnation = 0;

  friend bool operator==(const Channel&, const Channel&) = default;
};

/// All the subscriptions of a stream agree on these.
struct StreamOptions {
  Framing framing = Framing::kMoldUdp64;
  std::string via;     ///< the name of a configured port; empty for the first
  std::string follow;  ///< the name of the schema's life cycle; empty for none
  bool include_status = false;
  OnGap on_gap = OnGap::kSkip;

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

  friend bool operator==(const Subscription&, const Subscription&) = default;
};

/// How a data plane's refusal starts if one subscription is at fault.
inline std::string prefix_for(std::string_view subscription) {
  return fmt::format("subscription '{}': ", subscription);
}

struct Plant {
  std::vector<Channel> channels;
  std::vector<Subscription> subscriptions;
};

/// Made whole or not at all, in the order of its fields.
struct Change {
  std::vector<std::string> remove_subscriptions;
  std::vector<std::string> remove_channels;
  std::vector<Channel> add_channels;
  std::vector<Subscription> put_subscriptions;  ///< each is added, or replaces its namesake
};

}  // namespace penstock::plant
