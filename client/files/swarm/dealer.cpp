#include "client/files/swarm/dealer.h"

#include <algorithm>
#include <utility>

namespace penstock::client::files {

void Dealer::add(const Card& card) {
  for (const auto& [id, member] : members_) post_.say(card.id, Introduce{member.card});
  members_[card.id] = {card};
  post_.say(card.id, Window{offered_, offered_});
}

void Dealer::remove(PeerId peer) {
  members_.erase(peer);
  next_ = 0;
  pool_.reset();
  if (members_.empty()) offered_ = 0;
}

Result<> Dealer::take(PeerId peer, const Message& message) {
  Member& member = members_.at(peer);
  TRY(member.holdings.take(message));
  std::erase_if(member.deals, [&](const Holds& deal) {
    const Span* held = member.holdings.span_of(deal.piece);
    return held != nullptr && held->contains(deal.mix);
  });
  if (const auto* forget = std::get_if<Forget>(&message)) {
    // It will take that piece only from one who has verified it.
    post_.say(peer, Whole{forget->piece});
    next_ = std::min(next_, forget->piece);
    pool_.reset();
  } else if (const auto* holds = std::get_if<Holds>(&message)) {
    if (pool_ && holds->piece == next_) pool_->add(holds->mix);
  } else if (std::holds_alternative<Whole>(message) || std::holds_alternative<Window>(message)) {
    pool_.reset();
  }
  return {};
}

Span Dealer::pool_of(PieceIndex piece) const {
  Span pool;
  for (const auto& [id, member] : members_) {
    if (const Span* held = member.holdings.span_of(piece)) pool.add(*held);
    for (const Holds& deal : member.deals) {
      if (deal.piece == piece) pool.add(deal.mix);
    }
    if (pool.is_whole()) break;
  }
  return pool;
}

void Dealer::move_on() {
  if (!pool_) {
    for (const auto& [id, member] : members_) next_ = std::max(next_, member.holdings.first());
    pool_ = pool_of(next_);
  }
  while (next_ < pieces_ && pool_->is_whole()) pool_ = pool_of(++next_);
}

bool Dealer::deal_one(PeerId peer, Member& member, PieceIndex end) {
  move_on();
  if (next_ >= end || !member.holdings.takes(next_) || member.deals.size() == kDepth) return false;
  Holds deal{next_};
  while (!pool_->add(deal.mix)) deal.mix = Span::whole().pick(random_);
  post_.say(peer, member.deals.emplace_back(deal));
  return true;
}

void Dealer::deal(PieceIndex end) {
  for (bool has_dealt = true; std::exchange(has_dealt, false);) {
    for (auto& [id, member] : members_) has_dealt |= deal_one(id, member, end);
  }
}

void Dealer::help() {
  const auto is_held_up = [this](const auto& each) {
    const Holdings& holdings = each.second.holdings;
    return each.second.deals.empty() && holdings.first() < holdings.end() &&
           holdings.end() <= next_;
  };
  if (next_ <= offered_ || std::ranges::none_of(members_, is_held_up)) return;
  offered_ = next_;
  for (const auto& [id, member] : members_) post_.say(id, Window{offered_, offered_});
}

bool Dealer::is_done() const {
  // One that has yet to begin might find the others gone by then.
  const auto is_ready = [](const auto& each) {
    return each.second.deals.empty() && each.second.holdings.has_digests();
  };
  return members_.empty() || (has_dealt_all() && std::ranges::all_of(members_, is_ready));
}

}  // namespace penstock::client::files
