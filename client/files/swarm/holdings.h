#pragma once

#include <map>

#include "client/files/swarm/messages.h"

namespace penstock::client::files {

/// What a peer has said that it has.
class Holdings {
 public:
  /// Passes over a message of another kind.
  Result<> take(const Message& message);
  /// For pieces that are of no more interest.
  void drop_before(PieceIndex piece) { spans_.erase(spans_.begin(), spans_.lower_bound(piece)); }

  [[nodiscard]] bool has_digests() const { return has_window_; }
  [[nodiscard]] PieceIndex first() const { return window_.first; }
  [[nodiscard]] PieceIndex end() const { return window_.end; }
  [[nodiscard]] bool takes(PieceIndex piece) const { return first() <= piece && piece < end(); }

  /// Null if it has nothing of the piece.
  [[nodiscard]] const Span* span_of(PieceIndex piece) const;
  [[nodiscard]] bool has_verified(PieceIndex piece) const;

 private:
  struct Held {
    Span span;
    bool is_verified = false;
  };

  bool has_window_ = false;
  Window window_;
  std::map<PieceIndex, Held> spans_;
};

}  // namespace penstock::client::files
