#include "client/files/swarm/download.h"

#include <algorithm>
#include <utility>

namespace penstock::client::files {

Download::Download(Settings settings, const Folder& folder, Post& post)
    : settings_{std::move(settings)}, folder_{folder}, post_{post} {}

void Download::meet(const Card& card) {
  peers_[card.id] = {card};
  post_.say(card.id, Join{settings_.who});
  fetcher_.meet(card);
  if (is_stored_) post_.say(card.id, Stored{});
}

Result<> Download::receive(PeerId peer, Bytes bytes) {
  TRY_ASSIGN(const Message message, read_message(bytes, settings_.content));
  has_news_ = has_heard_ = true;
  if (const auto* introduce = std::get_if<Introduce>(&message)) post_.meet(introduce->card);
  if (std::holds_alternative<Join>(message)) peers_.at(peer).lacks_file = true;
  if (std::holds_alternative<Stored>(message)) peers_.at(peer).lacks_file = false;
  const auto* answer = std::get_if<Answer>(&message);
  if (answer != nullptr && awaits_digests_ && peer == digests_from_)
    return take_digests(answer->body);
  TRY(uploads_.take(peer, message));
  return fetcher_.take(peer, message);
}

void Download::part(PeerId peer, std::string_view failure) {
  const Peer gone = peers_.extract(peer).mapped();
  const Card& card = gone.card;
  has_lost_taker_ = has_lost_taker_ || gone.lacks_file;
  if (card.gives != 0) {
    senders_fate_ =
        fmt::format("{} has {}{}", card.label(), failure.empty() ? "left" : "failed: ", failure);
  }
  uploads_.forget(peer);
  fetcher_.part(peer);
  if (peer != digests_from_ || file_) return;
  digests_from_ = 0;
  awaits_digests_ = false;
  manifest_.digests.clear();
}

void Download::take_cast(PeerId sender, const Cast& cast) {
  fetcher_.take_block(cast.block.piece, cast.block.mix, cast.body);
  if (peers_.contains(sender)) post_.say(sender, Heard{cast.serial});
}

Result<> Download::take_digests(Bytes bytes) {
  std::vector<Digest>& digests = manifest_.digests;
  const std::size_t count = std::min(settings_.content.pieces() - digests.size(), kDigestsInAnswer);
  if (bytes.size() != count * sizeof(Digest)) return fail("it sent the wrong number of digests");
  digests.resize(digests.size() + count);
  std::memcpy(&digests[digests.size() - count], bytes.data(), bytes.size());
  awaits_digests_ = false;
  return {};
}

/// All from one peer, so that a wrong list has a name.
bool Download::gather_digests() {
  if (manifest_.digests.size() == settings_.content.pieces()) {
    if (manifest_.digest() == settings_.content.digest) return true;
    ++peers_.at(digests_from_).strikes;
    digests_from_ = 0;
    manifest_.digests.clear();
  }
  for (const auto& [id, peer] : peers_) {
    if (digests_from_ == 0 && peer.strikes < Fetcher::kMaxStrikes &&
        fetcher_.holdings_of(id).has_digests())
      digests_from_ = id;
  }
  if (digests_from_ != 0 && !std::exchange(awaits_digests_, true))
    post_.say(digests_from_, AskDigests{static_cast<PieceIndex>(manifest_.digests.size())});
  return false;
}

Outcome<bool> Download::step(Instant now) {
  if (std::exchange(has_lost_taker_, false)) expected_until_ = now + kTimeToReturn;
  if (may_begin_ && !file_ && gather_digests()) {
    if (const Outcome<> opened = open_file(); !opened) return setback_of(opened);
  }
  bool has_more = false;
  if (file_) {
    TRY(fetcher_.verify([this](PieceIndex index, Piece piece) {
      Result<> written = file_->write(index, piece.bytes());
      shelf_->put(index, std::move(piece));
      return written;
    }));
    TRY_ASSIGN(has_more, open_pieces());
    if (fetcher_.first() == settings_.content.pieces() && !is_stored_) {
      if (const Outcome<> stored = store(); !stored) return setback_of(stored);
    }
    fetcher_.ask(now);
    const Result<> given = uploads_.give(manifest_, [this](PieceIndex index) {
      return fetcher_.is_kept(index) ? shelf_->load(index) : fetcher_.find(index);
    });
    // The next try finds the damage, and fetches that piece again.
    if (!given) return unavailable("{}", given.error().message);
  }
  if (const Outcome<> hope = keep_hope(now); !hope) return setback_of(hope);
  return has_more;
}

Outcome<> Download::open_file() {
  Outcome<std::optional<PartFile>> opened = PartFile::open(folder_, settings_.name, manifest_);
  if (!opened) return setback_of(opened);
  file_ = std::move(*opened);
  if (!file_) return {};
  shelf_.emplace(file_->descriptor(), manifest_);
  fetcher_.begin();
  return {};
}

Result<bool> Download::open_pieces() {
  constexpr int kMostReadAtOnce = 8;
  for (int read = 0; fetcher_.can_open(); read += file_->has_past() ? 1 : 0) {
    if (read == kMostReadAtOnce) return has_news_ = true;
    TRY_ASSIGN(const bool is_kept, file_->recover(fetcher_.end()));
    fetcher_.open(is_kept);
  }
  return fetcher_.first() < fetcher_.end() && fetcher_.is_kept(fetcher_.first());
}

Outcome<> Download::store() {
  if (Outcome<> named = file_->commit(); !named) return named;
  is_stored_ = true;
  shelf_->shrink();
  for (const auto& [id, peer] : peers_) post_.say(id, Stored{});
  return {};
}

Outcome<> Download::keep_hope(Instant now) {
  if (is_stored_) return {};
  const Card* const origin = sender();
  const bool has_prospects = file_ ? fetcher_.has_prospects()
                                   : !may_begin_ || awaits_digests_ ||
                                         (origin != nullptr && peers_.at(origin->id).strikes == 0);
  if (std::exchange(has_news_, false) || has_prospects) hoped_at_ = now;
  if (!peers_.empty() && now - hoped_at_ < kPatience) return {};
  if (origin != nullptr) return fail("what {} gives does not match its digests", origin->label());
  return unavailable("{}, and no other receiver has the rest", senders_fate_);
}

bool Download::is_needed() const {
  return std::ranges::any_of(peers_, [](const auto& each) { return each.second.lacks_file; });
}

const Card* Download::sender() const {
  for (const auto& [id, peer] : peers_) {
    if (peer.card.gives != 0) return &peer.card;
  }
  return nullptr;
}

std::vector<Card> Download::peers() const {
  std::vector<Card> cards;
  cards.reserve(peers_.size());
  for (const auto& [id, peer] : peers_) cards.push_back(peer.card);
  return cards;
}

}  // namespace penstock::client::files
