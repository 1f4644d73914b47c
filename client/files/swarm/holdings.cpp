#include "client/files/swarm/holdings.h"

namespace penstock::client::files {

Result<> Holdings::take(const Message& message) {
  if (const auto* window = std::get_if<Window>(&message)) {
    has_window_ = true;
    window_ = *window;
    drop_before(first());
  } else if (const auto* holds = std::get_if<Holds>(&message)) {
    spans_[holds->piece].span.add(holds->mix);
  } else if (const auto* whole = std::get_if<Whole>(&message)) {
    spans_[whole->piece] = {Span::whole(), true};
  } else if (const auto* forget = std::get_if<Forget>(&message)) {
    spans_.erase(forget->piece);
  }
  // A sender's word on one window may cross the receiver's on the next.
  if (spans_.size() > 2 * kWindow) return fail("it has too many pieces open");
  return {};
}

const Span* Holdings::span_of(PieceIndex piece) const {
  if (piece < first()) return &Span::whole();
  const auto found = spans_.find(piece);
  return found != spans_.end() ? &found->second.span : nullptr;
}

bool Holdings::has_verified(PieceIndex piece) const {
  const auto found = spans_.find(piece);
  return piece < first() || (found != spans_.end() && found->second.is_verified);
}

}  // namespace penstock::client::files
