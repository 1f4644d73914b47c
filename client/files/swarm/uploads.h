#pragma once

#include <deque>
#include <functional>
#include <map>

#include "client/files/coding/piece.h"
#include "client/files/swarm/messages.h"

namespace penstock::client::files {

/// Peers' requests, answered in turn as the post has room.
class Uploads {
 public:
  /// What the process has of a piece; null if nothing.
  using Finder = std::function<Result<const Piece*>(PieceIndex)>;

  explicit Uploads(Post& post) : post_{post} {}

  /// Passes over a message that is no request.
  Result<> take(PeerId peer, const Message& message);
  void forget(PeerId peer) { waiting_.erase(peer); }
  [[nodiscard]] bool is_idle() const { return waiting_.empty(); }

  Result<> give(const Manifest& manifest, const Finder& find);

 private:
  Result<Bytes> answer_to(const Message& request, const Manifest& manifest, const Finder& find);

  Post& post_;
  std::map<PeerId, std::deque<Message>> waiting_;
  PeerId latest_ = 0;
  std::vector<std::byte> block_;
};

}  // namespace penstock::client::files
