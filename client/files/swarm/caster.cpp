#include "client/files/swarm/caster.h"

#include <algorithm>

namespace penstock::client::files {
namespace {

/// More would overflow a socket of the stock size.
constexpr std::size_t kMostInFlight = 2;
constexpr Duration kTimeToHear = std::chrono::milliseconds{200};
/// So it goes on while four blocks in five reach most receivers.
constexpr int kCostOfMiss = 4;
constexpr int kMostCredit = 32;

std::size_t count_open_to(std::span<const Holdings* const> receivers, PieceIndex piece) {
  return std::ranges::count_if(receivers,
                               [&](const Holdings* each) { return piece < each->end(); });
}

}  // namespace

void Caster::hear(std::uint64_t serial) {
  const auto found = std::ranges::find(flights_, serial, &Flight::serial);
  if (found != flights_.end()) ++found->heard;
}

void Caster::land(std::span<const Holdings* const> receivers, Instant now) {
  for (; !flights_.empty(); flights_.pop_front()) {
    const Flight& oldest = flights_.front();
    const bool is_heard = 2 * oldest.heard > count_open_to(receivers, oldest.piece);
    if (!is_heard && now - oldest.left_at < kTimeToHear) return;
    if (credit_ >= 0)
      credit_ = is_heard ? std::min(credit_ + 1, kMostCredit) : credit_ - kCostOfMiss;
  }
}

std::optional<Cast> Caster::next(std::span<const Holdings* const> receivers, Instant now) {
  land(receivers, now);
  // One that some receiver has whole, the others can get from there.
  const auto is_out = [this](const Holdings* each) { return each->has_verified(next_); };
  for (; next_ < pieces_ && (sent_.is_whole() || std::ranges::any_of(receivers, is_out)); ++next_)
    sent_ = {};
  if (credit_ < 0 || flights_.size() == kMostInFlight || count_open_to(receivers, next_) == 0)
    return std::nullopt;
  Holds block{next_};
  while (!sent_.add(block.mix)) block.mix = Span::whole().pick(random_);
  flights_.push_back({++serial_, next_, now});
  return Cast{serial_, block};
}

PieceIndex Caster::settled() const {
  if (credit_ < 0) return pieces_;
  return flights_.empty() ? next_ : flights_.front().piece;
}

}  // namespace penstock::client::files
