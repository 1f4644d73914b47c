#include "client/files/swarm/fetcher.h"

#include <algorithm>
#include <utility>

namespace penstock::client::files {
namespace {

constexpr int kAnswersInAverage = 16;
constexpr int kTimesTheUsualWait = 4;
constexpr Duration kLeastWait = std::chrono::milliseconds{100};

/// A peer's own late answers will still come before any that it is asked for now.
Span with_late_answers(Span promised, PieceIndex index, const auto& requests) {
  for (const auto& each : requests) {
    if (each.block.piece == index && each.is_wanted && !each.is_counted_on)
      promised.add(each.block.mix);
  }
  return promised;
}

}  // namespace

void Fetcher::meet(const Card& card) {
  sources_[card.id] = {.is_sender = card.gives != 0};
  if (!has_begun_) return;
  post_.say(card.id, Window{first_, end()});
  for (PieceIndex index = first_; const Slot& slot : window_) {
    if (slot.is_kept) post_.say(card.id, Whole{index});
    if (slot.is_suspect && !slot.is_kept) post_.say(card.id, Forget{index});
    for (std::size_t column = 0; !slot.is_kept && column < kBlocks; ++column) {
      const Span& span = slot.piece.span();
      if (span.has_row(column)) post_.say(card.id, Holds{index, span.row(column)});
    }
    ++index;
  }
}

void Fetcher::part(PeerId peer) {
  sources_.erase(peer);
  do_without(peer);
}

void Fetcher::do_without(PeerId peer) {
  for (PieceIndex index = first_; index < end(); ++index) {
    if (const Slot* slot = slot_of(index); slot != nullptr && slot->only_from == peer)
      start_again(index);
    recount(index);
  }
}

Result<> Fetcher::take(PeerId peer, const Message& message) {
  Source& source = sources_.at(peer);
  if (const auto* answer = std::get_if<Answer>(&message)) return take_answer(source, answer->body);
  if (const auto* holds = std::get_if<Holds>(&message)) {
    source.is_drained.reset(holds->piece % kWindow);
  } else if (const auto* whole = std::get_if<Whole>(&message)) {
    source.is_drained.reset(whole->piece % kWindow);
  } else if (const auto* window = std::get_if<Window>(&message)) {
    if (window->first != source.holdings.first()) source.is_drained.reset();
  }
  source.holdings.drop_before(first_);
  return source.holdings.take(message);
}

Result<> Fetcher::take_answer(Source& source, Bytes block) {
  if (source.requests.empty()) return fail("it answered what it was not asked");
  const Request request = source.requests.front();
  const auto& [index, mix] = request.block;
  Slot* slot = request.is_wanted ? slot_of(index) : nullptr;
  if (slot != nullptr && !block.empty() && block.size() != slot->piece.block_size())
    return fail("it sent a block of the wrong size");
  source.requests.pop_front();
  answered_.push_back(request.made_at);
  if (slot != nullptr) block.empty() ? recount(index) : add_block(index, *slot, mix, block);
  return {};
}

void Fetcher::take_block(PieceIndex index, const Mix& mix, Bytes block) {
  Slot* slot = slot_of(index);
  if (slot != nullptr && !slot->is_suspect && block.size() == slot->piece.block_size())
    add_block(index, *slot, mix, block);
}

void Fetcher::add_block(PieceIndex index, Slot& slot, const Mix& mix, Bytes block) {
  slot.promised.add(mix);
  // Of the last, the peers hear once the piece is verified.
  if (slot.piece.add(mix, block) && !slot.piece.span().is_whole()) tell_all(Holds{index, mix});
}

void Fetcher::begin() {
  has_begun_ = true;
  tell_all(Window{});
}

void Fetcher::open(bool is_kept) {
  const PieceIndex index = end();
  window_.push_back({.piece = Piece{manifest_.content.size_of(index)}, .is_kept = is_kept});
  recount(index);
  tell_all(Window{first_, end()});
  if (is_kept) tell_all(Whole{index});
}

Result<> Fetcher::verify(const Keeper& keep) {
  for (PieceIndex index = first_; index < end(); ++index) {
    Slot* slot = slot_of(index);
    if (slot == nullptr || !slot->piece.span().is_whole()) continue;
    slot->is_kept = manifest_.matches(index, slot->piece.bytes());
    const PeerId sole = slot->only_from;
    if (slot->is_kept) {
      if (sole != 0) sources_.at(sole).strikes = 0;
      TRY(keep(index, std::move(slot->piece)));
      tell_all(Whole{index});
      continue;
    }
    ++spoilt_;
    start_again(index);
    if (sole != 0 && ++sources_.at(sole).strikes == kMaxStrikes) do_without(sole);
  }
  const PieceIndex before = first_;
  for (; !window_.empty() && window_.front().is_kept; ++first_) window_.pop_front();
  if (first_ != before) tell_all(Window{first_, end()});
  return {};
}

void Fetcher::start_again(PieceIndex index) {
  *slot_of(index) = {.piece = Piece{manifest_.content.size_of(index)}, .is_suspect = true};
  for (auto& [id, source] : sources_) {
    for (Request& request : source.requests) {
      if (request.block.piece == index) request.is_counted_on = request.is_wanted = false;
    }
  }
  recount(index);
  tell_all(Forget{index});
}

void Fetcher::recount(PieceIndex index) {
  Slot* slot = slot_of(index);
  if (slot == nullptr) return;
  slot->promised = slot->piece.span();
  for (auto& [id, source] : sources_) {
    source.is_drained.reset(index % kWindow);
    for (const Request& request : source.requests) {
      if (request.block.piece == index && request.is_counted_on)
        slot->promised.add(request.block.mix);
    }
  }
}

/// A slow peer then holds nobody up. It is asked no more than it answers.
void Fetcher::give_up_on_the_late(Instant now) {
  for (const Instant made_at : answered_) {
    answers_counted_ = std::min(answers_counted_ + 1, kAnswersInAverage);
    usual_wait_ += (now - made_at - usual_wait_) / answers_counted_;
  }
  answered_.clear();
  if (answers_counted_ == 0) return;
  const Instant too_early = now - kTimesTheUsualWait * usual_wait_ - kLeastWait;
  for (auto& [id, source] : sources_) {
    for (Request& request : source.requests) {
      if (request.made_at < too_early && std::exchange(request.is_counted_on, false))
        recount(request.block.piece);
    }
  }
}

void Fetcher::ask(Instant now) {
  give_up_on_the_late(now);
  // Other receivers first, which spares the sender.
  for (const bool of_senders : {false, true}) {
    for (bool has_asked = true; std::exchange(has_asked, false);) {
      for (auto& [id, source] : sources_)
        has_asked |= source.is_sender == of_senders && ask_one(id, source, now);
    }
  }
}

bool Fetcher::ask_one(PeerId peer, Source& source, Instant now) {
  if (source.requests.size() == kDepth || source.strikes >= kMaxStrikes) return false;
  for (PieceIndex index = first_; index < end(); ++index) {
    Slot& slot = window_[index - first_];
    if (slot.is_kept || slot.promised.is_whole() || source.is_drained[index % kWindow]) continue;
    const Span* offered = source.holdings.span_of(index);
    const bool is_trusted = !slot.is_suspect || slot.only_from == peer ||
                            (slot.only_from == 0 && source.holdings.has_verified(index));
    if (offered == nullptr || !is_trusted) continue;
    const std::optional<Mix> mix =
        offered->pick_beyond(with_late_answers(slot.promised, index, source.requests), random_);
    source.is_drained[index % kWindow] = !mix;
    if (!mix) continue;
    const AskBlock block{index, *mix};
    slot.promised.add(block.mix);
    if (slot.is_suspect) slot.only_from = peer;
    source.requests.push_back({block, now});
    post_.say(peer, block);
    return true;
  }
  return false;
}

Fetcher::Slot* Fetcher::slot_of(PieceIndex index) {
  return index < end() && !is_kept(index) ? &window_[index - first_] : nullptr;
}

bool Fetcher::is_kept(PieceIndex index) const {
  return index < first_ || (index < end() && window_[index - first_].is_kept);
}

const Piece* Fetcher::find(PieceIndex index) const {
  return index < end() && !is_kept(index) ? &window_[index - first_].piece : nullptr;
}

bool Fetcher::has_prospects() const {
  return std::ranges::any_of(sources_, [](const auto& each) {
    const Source& source = each.second;
    return !source.requests.empty() || (source.is_sender && source.strikes < kMaxStrikes);
  });
}

void Fetcher::tell_all(const Message& message) {
  for (const auto& [id, source] : sources_) post_.say(id, message);
}

}  // namespace penstock::client::files
