#pragma once

#include <string_view>

#include "client/peers/card.h"

namespace penstock::client {

/// A message's first byte is its kind. Those below this one are the links' own.
inline constexpr std::uint8_t kFirstKind = 16;

/// What a process does with its peers. It may send from any of these.
class PeerHandler {
 public:
  virtual void meet(const Card& card) = 0;
  /// After an error the peer has failed.
  virtual Result<> receive(PeerId peer, Bytes message) = 0;
  /// `failure` is empty if it has left in good order.
  virtual void part(PeerId peer, std::string_view failure) = 0;
  /// It has nothing to say, but is alive.
  virtual void hear_ping(PeerId /*peer*/) {}

 protected:
  ~PeerHandler() = default;
};

}  // namespace penstock::client
