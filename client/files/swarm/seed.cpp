#include "client/files/swarm/seed.h"

#include <algorithm>

namespace penstock::client::files {

Seed::Seed(const FileDescriptor& file, const Manifest& manifest, Post& post, Megaphone* megaphone,
           std::uint64_t seed)
    : manifest_{manifest},
      post_{post},
      megaphone_{megaphone},
      random_{seed},
      shelf_{file, manifest} {}

void Seed::meet(const Card& card) {
  const auto open = std::ranges::find_if_not(circles_, &Dealer::is_full);
  Dealer& circle = open != circles_.end()
                       ? *open
                       : circles_.emplace_back(manifest_.content.pieces(), post_, random_);
  circle.add(card);
  receivers_[card.id] = {&circle, card.endpoint().address};
}

Result<> Seed::receive(PeerId peer, Bytes bytes) {
  TRY_ASSIGN(const Message message, read_message(bytes, manifest_.content));
  Receiver& receiver = receivers_.at(peer);
  if (const auto* join = std::get_if<Join>(&message)) {
    receiver.who = fmt::format("{} at {}", join->who, to_string(receiver.address));
    lapses_.erase(receiver.who);
  } else if (std::holds_alternative<Stored>(message)) {
    receiver.has_file = true;
    stored_.insert(receiver.who);
    lapses_.erase(receiver.who);
  } else if (const auto* quit = std::get_if<Quit>(&message)) {
    receiver.quit = quit->why;
  } else if (const auto* heard = std::get_if<Heard>(&message)) {
    caster_.hear(heard->serial);
  }
  TRY(uploads_.take(peer, message));
  return receiver.circle->take(peer, message);
}

void Seed::part(PeerId peer, std::string_view failure) {
  const Receiver gone = std::move(receivers_.extract(peer).mapped());
  gone.circle->remove(peer);
  uploads_.forget(peer);
  const bool is_back = std::ranges::any_of(
      receivers_, [&](const auto& each) { return each.second.who == gone.who; });
  if (gone.who.empty() || is_back || stored_.contains(gone.who)) return;
  lapses_[gone.who] = {gone.quit.value_or(failure.empty() ? "it has left" : std::string{failure}),
                       gone.quit.has_value()};
}

Result<> Seed::step(Instant now) {
  TRY(uploads_.give(manifest_, std::bind_front(&Shelf::load, &shelf_)));
  if (megaphone_ != nullptr) TRY(multicast(now));
  const PieceIndex end = megaphone_ != nullptr ? caster_.settled() : manifest_.content.pieces();
  for (Dealer& circle : circles_) {
    circle.deal(end);
    if (uploads_.is_idle() && !(is_sparing_ && circle.has_dealt_all())) circle.help();
  }
  return {};
}

Result<> Seed::multicast(Instant now) {
  std::vector<const Holdings*> audience;
  audience.reserve(receivers_.size());
  for (const auto& [id, receiver] : receivers_)
    audience.push_back(&receiver.circle->holdings_of(id));
  while (megaphone_->has_room()) {
    std::optional<Cast> cast = caster_.next(audience, now);
    if (!cast) break;
    TRY_ASSIGN(const Piece* piece, shelf_.load(cast->block.piece));
    piece->make(cast->block.mix, block_);
    cast->body = block_;
    megaphone_->send(*cast);
  }
  return {};
}

Seed::Tally Seed::tally() const {
  const Content& content = manifest_.content;
  Tally tally{.stored = stored_.size(),
              .is_handed_over = std::ranges::all_of(circles_, &Dealer::is_done)};
  std::uint64_t done = tally.stored * content.size;
  for (const auto& [id, receiver] : receivers_) {
    if (receiver.has_file) continue;
    ++tally.fetching;
    done += content.offset_of(receiver.circle->holdings_of(id).first());
  }
  tally.mean_done = done / std::max<std::size_t>(tally.fetching + tally.stored, 1);
  return tally;
}

}  // namespace penstock::client::files
