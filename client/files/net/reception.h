#pragma once

#include <functional>
#include <list>

#include "client/files/arrival.h"
#include "client/files/net/senders.h"
#include "client/files/net/transfer.h"

namespace penstock::client::files {

/// All of a receiver's transfers: which offers it takes, and whose turn it is. Used by one thread.
class Reception {
 public:
  /// So many files are fetched at once, which bounds the memory.
  static constexpr std::size_t kMaxBegun = 4;
  /// With those that wait for their turn.
  static constexpr std::size_t kMaxFetching = 64;
  /// Whole ones that it goes on giving. Those that nobody needs make way first.
  static constexpr std::size_t kMaxGiving = 16;

  using Reporter = std::function<void(Outcome<Arrival>)>;

  /// It takes `limit` files, or else any number. With a limit, a file that it cannot store is
  /// reported as a refusal.
  Reception(Transfer::Home home, std::optional<std::uint64_t> limit, Reporter report)
      : home_{std::move(home)}, wanted_{limit}, report_{std::move(report)} {}

  /// Goes on with the files that an earlier receiver left unfinished.
  void resume();
  void take(const Offer& offer);
  /// Returns when it is next due.
  Instant step(Instant now);

  /// It takes no more offers, and breaks off what it is fetching. It gives on, if it `lingers`.
  void close(bool lingers, Instant now);
  [[nodiscard]] bool is_empty() const { return transfers_.empty(); }

  [[nodiscard]] Backlog backlog() const;
  void add_sockets(std::vector<int>& sockets) const;

 private:
  Senders::Known& note(const Offer& offer);
  /// Returns whether a transfer that is under way stands for the offer.
  bool join_to_transfer(const Offer& offer);
  void open(const Offer& offer, std::span<const Card> peers);
  void give_turns();
  void stop_giving(Instant now);
  void conclude(const Transfer& transfer, Instant now);
  void give_up(const Offer& offer, const Setback& why);

  Transfer::Home home_;
  std::optional<std::uint64_t> wanted_;
  Reporter report_;
  std::list<std::unique_ptr<Transfer>> transfers_;  ///< the oldest first
  Senders senders_;
  bool is_closed_ = false;
};

}  // namespace penstock::client::files
