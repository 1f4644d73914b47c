#pragma once

#include <memory>
#include <span>
#include <vector>

#include "client/publishing/direct_peers.h"
#include "client/publishing/dispatch.h"

namespace penstock::client {

/// Where a publisher's events go, by its channel's demand: to the appliance, to direct subscribers,
/// or nowhere. Has no socket. Used by one thread at a time.
class Outlets {
 public:
  using Sender = wire::native::Sender;

  /// `send` is for the direct subscribers' datagrams. The caller polls `appliance()` for the rest.
  Outlets(Sender::Settings settings, DirectPeers::Send send);

  [[nodiscard]] Sender& appliance() { return appliance_; }
  [[nodiscard]] const DirectPeers& peers() const { return peers_; }

  /// Null means everything, to the appliance.
  void follow(std::unique_ptr<Dispatch> dispatch);
  /// The demand is sure to hold until then. After that everything goes to the appliance, but a
  /// direct channel goes on with those it knows.
  void extend(Instant until);
  /// Whether it has gone on like that, and may have passed a subscriber over.
  [[nodiscard]] bool has_guessed() const { return has_guessed_; }

  [[nodiscard]] bool has_room() const {
    if (peers_.is_empty()) return appliance_.has_room();
    return peers_.has_room() && (appliance_.has_room() || is_appliance_given_up_);
  }
  /// Returns whether the appliance's session is to be polled.
  bool push(std::span<const Bytes> pieces) {
    if (dispatch_) [[unlikely]] {
      push_on_demand(pieces);
      return true;
    }
    appliance_.push(pieces);
    return !appliance_.is_holding();
  }

  void accept(Bytes datagram, Instant now);
  /// Call it after a run of replies.
  void report_missed();
  void poll_peers(Instant now);
  /// Returns the appliance's datagram.
  Bytes say_farewell();

  [[nodiscard]] bool is_appliance_served() const {
    return appliance_.acknowledged() == appliance_.pushed();
  }
  [[nodiscard]] bool is_idle() const {
    return is_appliance_served() && !peers_.behind(peers_.marks());
  }
  [[nodiscard]] Instant silent_since() const {
    return std::min(appliance_.silent_since(), peers_.silent_since());
  }
  [[nodiscard]] Instant deadline() const {
    return std::min(appliance_.deadline(), peers_.deadline());
  }

 private:
  void push_on_demand(std::span<const Bytes> pieces);
  Bytes joined(std::span<const Bytes> pieces);

  bool is_durable_;
  Sender appliance_;
  DirectPeers peers_;
  std::unique_ptr<Dispatch> dispatch_;
  Instant dispatch_until_;
  bool has_guessed_ = false;
  /// A silent appliance holds up direct subscribers no longer than one of them could.
  bool is_appliance_given_up_ = false;
  std::uint64_t missed_ = 0;  ///< by that appliance, and not yet reported to it
  std::vector<std::byte> event_;
};

}  // namespace penstock::client
