#pragma once

#include <bitset>
#include <deque>
#include <functional>
#include <map>

#include "base/clock.h"
#include "client/files/coding/piece.h"
#include "client/files/swarm/holdings.h"

namespace penstock::client::files {

/// A receiver's open pieces, and whom it asks for what. It knows which mixes each peer can make,
/// and asks only for one that is new even beside those on their way, so no block comes in vain. It
/// has no socket, clock or disk.
class Fetcher {
 public:
  /// A peer that alone has spoilt so many pieces in a row is asked no more.
  static constexpr unsigned kMaxStrikes = 3;

  using Keeper = std::function<Result<>(PieceIndex, Piece)>;

  /// The manifest may get its digests later, but before a piece is opened.
  Fetcher(const Manifest& manifest, Post& post, std::uint64_t seed)
      : manifest_{manifest}, post_{post}, random_{seed} {}

  void meet(const Card& card);
  void part(PeerId peer);
  /// Passes over a message that is none of its business.
  Result<> take(PeerId peer, const Message& message);
  /// One that nobody asked for.
  void take_block(PieceIndex index, const Mix& mix, Bytes block);

  /// From now on it tells its peers what it has.
  void begin();
  [[nodiscard]] PieceIndex first() const { return first_; }
  [[nodiscard]] PieceIndex end() const { return first_ + window_.size(); }
  [[nodiscard]] bool can_open() const { return window_.size() < kWindow && end() < pieces(); }
  /// The piece at `end`.
  void open(bool is_kept);

  /// Hands on the pieces that have become whole and match their digests, and begins the rest
  /// afresh.
  Result<> verify(const Keeper& keep);
  void ask(Instant now);

  [[nodiscard]] bool is_kept(PieceIndex index) const;
  /// One that is open and not kept; or else null.
  [[nodiscard]] const Piece* find(PieceIndex index) const;
  [[nodiscard]] const Holdings& holdings_of(PeerId peer) const {
    return sources_.at(peer).holdings;
  }
  /// Whether a request awaits its answer, or a sender may yet offer something.
  [[nodiscard]] bool has_prospects() const;
  [[nodiscard]] std::uint64_t spoilt_pieces() const { return spoilt_; }

 private:
  struct Slot {
    Piece piece;
    Span promised;  ///< with the blocks on their way
    bool is_kept = false;
    /// After it has failed its digest, it takes blocks from one peer that has verified it. So the
    /// fault cannot come round again by those to whom it was passed on, and a new one has a name.
    bool is_suspect = false;
    PeerId only_from = 0;
  };

  struct Request {
    AskBlock block;
    Instant made_at;
    bool is_counted_on = true;
    bool is_wanted = true;
  };

  struct Source {
    bool is_sender = false;
    Holdings holdings;
    std::deque<Request> requests;
    std::bitset<kWindow> is_drained;  ///< of each open piece: it was found to have nothing new
    unsigned strikes = 0;
  };

  [[nodiscard]] PieceIndex pieces() const { return manifest_.content.pieces(); }
  /// Null unless it is open and not kept.
  Slot* slot_of(PieceIndex index);
  Result<> take_answer(Source& source, Bytes block);
  void add_block(PieceIndex index, Slot& slot, const Mix& mix, Bytes block);
  void start_again(PieceIndex index);
  void do_without(PeerId peer);
  void recount(PieceIndex index);
  void give_up_on_the_late(Instant now);
  bool ask_one(PeerId peer, Source& source, Instant now);
  void tell_all(const Message& message);

  const Manifest& manifest_;
  Post& post_;
  Random random_;
  bool has_begun_ = false;
  PieceIndex first_ = 0;
  std::deque<Slot> window_;
  std::map<PeerId, Source> sources_;
  std::vector<Instant> answered_;  ///< when those requests were made, since the latest `ask`
  Duration usual_wait_{0};
  int answers_counted_ = 0;
  std::uint64_t spoilt_ = 0;
};

}  // namespace penstock::client::files
