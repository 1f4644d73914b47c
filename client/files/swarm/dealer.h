#pragma once

#include <map>
#include <optional>

#include "client/files/swarm/holdings.h"

namespace penstock::client::files {

/// How a sender shares a file out among a circle of receivers that know each other. It lets each
/// have blocks that none of them could make, so one copy reaches them all. Only when they keep it
/// idle does it offer the rest. It has no socket or clock.
class Dealer {
 public:
  /// Each hears of every block that another gets, so the talk grows with the square of this.
  static constexpr std::size_t kMaxMembers = 24;

  Dealer(PieceIndex pieces, Post& post, Random& random)
      : pieces_{pieces}, post_{post}, random_{random} {}

  void add(const Card& card);
  void remove(PeerId peer);
  Result<> take(PeerId peer, const Message& message);

  /// Of the pieces before `end`.
  void deal(PieceIndex end);
  /// For when the sender is idle. If a member waits only for the others, offers all that is dealt.
  void help();

  [[nodiscard]] bool is_full() const { return members_.size() == kMaxMembers; }
  [[nodiscard]] bool has_dealt_all() const { return next_ == pieces_; }
  /// Whether the members together can make the whole file.
  [[nodiscard]] bool is_done() const;
  [[nodiscard]] const Holdings& holdings_of(PeerId peer) const {
    return members_.at(peer).holdings;
  }

 private:
  struct Member {
    Card card;
    Holdings holdings;
    std::vector<Holds> deals;  ///< those that it has yet to get
  };

  void move_on();
  [[nodiscard]] Span pool_of(PieceIndex piece) const;
  bool deal_one(PeerId peer, Member& member, PieceIndex end);

  PieceIndex pieces_;
  Post& post_;
  Random& random_;
  std::map<PeerId, Member> members_;
  /// The first piece that they could not make, even with their deals; and how much of it they
  /// could.
  PieceIndex next_ = 0;
  std::optional<Span> pool_;
  PieceIndex offered_ = 0;  ///< any member may ask for any mix of the pieces before this
};

}  // namespace penstock::client::files
