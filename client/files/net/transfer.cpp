#include "client/files/net/transfer.h"

#include <algorithm>

#include "client/files/disk/memo.h"

namespace penstock::client::files {

Result<std::unique_ptr<Transfer>> Transfer::open(Home& home, Offer offer,
                                                 std::span<const Card> peers,
                                                 std::vector<PeerId> lineage) {
  TRY_ASSIGN(auto post, Uplink::open(home.address, false, home.cap));
  std::unique_ptr<Transfer> transfer{new Transfer{home, std::move(offer), std::move(post)}};
  transfer->lineage_ = std::move(lineage);
  for (const Card& card : peers) transfer->post_->meet(card);
  return transfer;
}

Transfer::Transfer(Home& home, Offer offer, std::unique_ptr<Uplink> post)
    : home_{home},
      offer_{std::move(offer)},
      post_{std::move(post)},
      download_{
          {offer_.name, offer_.content, home.who, post_->links().card().id}, home.folder, *post_} {
  post_->links().attach(download_);
  post_->meet(offer_.sender);
  listen();
}

/// If the group cannot be joined, the blocks come by the peers.
void Transfer::listen() {
  listener_.reset();
  if (offer_.group.port == 0) return;
  if (auto socket = DatagramSocket::open(offer_.group, home_.address))
    listener_.emplace(std::move(*socket), offer_);
}

void Transfer::add_sender(const Offer& offer) {
  offer_ = offer;
  post_->meet(offer.sender);
  listen();
}

Outcome<Instant> Transfer::step(Instant now) {
  post_->links().receive(now);
  // After the peers' news, so that it asks none for a block that has come here too.
  if (listener_) listener_->receive(std::bind_front(&Download::take_cast, &download_));
  const Outcome<bool> has_more = is_leaving_ ? false : download_.step(now);
  if (!has_more) {
    leave(now, has_more.error().is_refusal ? has_more.error().message : "");
    return setback_of(has_more);
  }
  if (is_fetching()) keep_memo();
  const Instant due = post_->transmit(Clock::now());
  return *has_more ? now : due;
}

void Transfer::keep_memo() {
  // One that has gone does no harm there, and may only have been cut off.
  std::vector<Card> peers = download_.peers();
  const auto is_remembered = [this](const Card& each) { return remembered_.contains(each.id); };
  if (!download_.has_file() || std::ranges::all_of(peers, is_remembered)) return;
  for (const Card& each : peers) remembered_.insert(each.id);
  save_memo(home_.folder, {home_.subscription, offer_, std::move(peers), lineage_});
}

void Transfer::leave(Instant now, std::string_view why) {
  if (std::exchange(is_leaving_, true)) return;
  for (const Card& peer : download_.peers()) {
    if (!why.empty()) post_->say(peer.id, Quit{std::string{why}});
  }
  post_->links().say_bye(now);
  listener_.reset();
  download_.let_go();
}

void Transfer::add_sockets(std::vector<int>& sockets) const {
  sockets.push_back(post_->links().socket().descriptor());
  if (listener_) sockets.push_back(listener_->descriptor());
}

}  // namespace penstock::client::files
