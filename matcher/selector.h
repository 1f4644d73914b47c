#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "base/counter.h"
#include "base/zeroed_array.h"
#include "matcher/event_reader.h"
#include "matcher/followed_orders.h"
#include "matcher/selection.h"

namespace penstock::matcher {

/// Decides who gets each event of one channel, and keeps the state that this takes: the lookup and
/// the followed orders. Workers and `scan` both run it. What it selects depends on the events and
/// the selections alone, never on where bursts begin and end.
///
/// Used by one thread. Allocates only when it is made.
class Selector final : private Index::Sink {
 public:
  struct Limits {
    std::size_t targets = 1;
    std::size_t followed_orders = std::size_t{1} << 22;
  };

  class Sink {
   public:
    /// Matches come in the order of their events, and at most once for an event and target.
    virtual void deliver(std::span<const schemas::Event> burst, std::span<const Match> matches) = 0;
    /// The target's next event is an add that there is no room to follow, so it is withheld.
    virtual void withhold(TargetId target) = 0;

   protected:
    ~Sink() = default;
  };

  Selector(const schemas::Schema& schema, Limits limits);

  /// Adds one sender's events until the burst is full, or the next is bad (`Binding::layout_of`),
  /// and returns how many it took. Their bytes and their binding must last until `run`, whose
  /// selection must know the binding. A burst may mix senders.
  [[nodiscard]] std::size_t add(std::span<const Bytes> events, const schemas::Binding& binding);
  [[nodiscard]] bool add(Bytes event, const schemas::Binding& binding) {
    return add({&event, 1}, binding) == 1;
  }

  /// The events added since the last `run`.
  [[nodiscard]] std::span<const schemas::Event> burst() const { return {burst_.data(), size_}; }
  [[nodiscard]] bool is_full() const { return size_ == kBurst; }

  /// Matches the burst, and empties it.
  void run(const Selection& selection, Sink& sink);

  /// Starts afresh, as a new session must. The burst must be empty.
  void forget();

  // Any thread may read these two.
  [[nodiscard]] std::uint64_t unresolved() const { return unresolved_.value(); }
  [[nodiscard]] std::uint64_t followed_orders() const { return followed_count_.value(); }

 private:
  void found(std::span<const Match> matches) override;
  bool claim(Match match);
  bool admit_follower(Match match);
  void follow_up_to(std::size_t end);
  void follow(std::uint32_t position);
  void emit(Match match);
  void flush();

  const schemas::LifeCycle cycle_;
  EventReader reader_;
  FollowedOrders orders_;
  /// For each target, the last event that it got, counted from 1 over all bursts.
  ZeroedArray<std::uint64_t> last_claimed_;
  std::uint64_t burst_start_ = 1;
  Counter unresolved_;
  Counter followed_count_;

  std::size_t size_ = 0;
  std::array<schemas::Event, kBurst> burst_;
  std::unique_ptr<Index::Scratch> scratch_;

  // For the length of one `run`.
  const Selection* selection_ = nullptr;
  Sink* sink_ = nullptr;
  std::size_t followed_end_ = 0;  ///< the events before this have had their effect on orders
  std::size_t pending_count_ = 0;
  std::array<Match, 256> pending_;
};

}  // namespace penstock::matcher
