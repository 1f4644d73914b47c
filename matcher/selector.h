#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "base/counter.h"
#include "base/zeroed_array.h"
#include "matcher/followed_orders.h"
#include "matcher/selection.h"
#include "matcher/slices.h"

namespace penstock::matcher {

class Search;

/// Decides which of one shard's targets get each event, and keeps the orders that they follow.
/// Workers and `scan` both run it. What it selects depends on the events and on where patches are
/// applied among them, never on where bursts begin and end.
///
/// Used by one thread. Allocates only when it is made.
class Selector {
 public:
  class Sink {
   public:
    /// Matches come in the order of their events, and at most once for an event and target.
    virtual void deliver(std::span<const schemas::Event> burst, std::span<const Match> matches) = 0;
    /// The target's next event is an add that there is no room to follow, so it is withheld.
    virtual void withhold(TargetId target) = 0;

   protected:
    ~Sink() = default;
  };

  /// One that needs only each target's events to be in order. From the first event that goes to
  /// many targets, it may get the rest of a burst target by target.
  class SliceSink : public Sink {
   public:
    virtual void deliver_slices(std::span<const schemas::Event> burst,
                                std::span<const Slice> slices) = 0;

   protected:
    ~SliceSink() = default;
  };

  explicit Selector(const Selection& selection, std::size_t shard = 0);
  ~Selector();

  void run(const Burst& burst, Sink& sink) { select(burst, sink, nullptr); }
  void run_in_slices(const Burst& burst, SliceSink& sink) { select(burst, sink, &sink); }

  /// Starts afresh, as a new session must.
  void forget();
  /// The target follows none of its orders any longer.
  void forget(TargetId target) {
    ++fresh_starts_[target];
    swept_after_.reset();
  }

  /// Has a target follow an order whose add it got some other way, or with no quantity follow it no
  /// longer. Returns false if there is no room.
  bool adopt(TargetId target, std::uint64_t order, std::optional<std::uint64_t> quantity);
  /// What is left of an order, if the target follows it.
  std::optional<std::uint64_t> quantity_of(TargetId target, std::uint64_t order);
  /// Those that any target follows. This one allocates.
  [[nodiscard]] std::vector<std::uint64_t> orders() const { return orders_.orders(); }

  /// For any thread.
  [[nodiscard]] std::uint64_t followed_orders() const { return followed_count_.value(); }

 private:
  void select(const Burst& burst, Sink& sink, SliceSink* slice_sink);
  void hand_on_slices(SliceSink& sink);
  void found(std::span<const Match> matches);
  bool claim(Match match);
  bool admit_follower(Match match);
  bool keep(const FollowedOrders::Record& record);
  void follow_up_to(std::size_t end);
  void follow(std::uint32_t position);
  void emit(Match match);
  void flush();
  /// It only rises, so the records of an earlier one never come back into force.
  [[nodiscard]] std::uint32_t generation_of(TargetId target) const {
    return targets_[target].generation + fresh_starts_[target];
  }

  const Selection::Shard& shard_;
  const Selection::Target* targets_;
  const schemas::LifeCycle cycle_;
  std::unique_ptr<Search> search_;
  FollowedOrders orders_;
  /// For each target, the last event that it got, counted from 1 over all bursts.
  ZeroedArray<std::uint64_t> last_claimed_;
  ZeroedArray<std::uint32_t> fresh_starts_;
  /// The shard's `last_follower_end`, when the table was last cleared of ended streams' orders.
  std::optional<std::uint32_t> swept_after_ = 0;
  std::uint64_t burst_start_ = 1;
  Counter followed_count_;
  Slices popular_rules_;
  Slices slices_;  ///< of targets

  // For the length of one `run`.
  std::span<const schemas::Event> burst_;
  Sink* sink_ = nullptr;
  std::size_t followed_end_ = 0;  ///< the events before this have had their effect on orders
  std::size_t pending_count_ = 0;
  std::array<Match, 256> pending_;
};

}  // namespace penstock::matcher
