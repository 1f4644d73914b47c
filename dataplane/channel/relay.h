#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>

#include "dataplane/channel/fifo_arena.h"
#include "dataplane/channel/shard.h"

namespace penstock::dataplane {

/// One step, as the relay holds it. Its events' descriptions follow it in memory.
struct RelayRecord {
  std::atomic<RelayRecord*> next{nullptr};
  std::uint64_t end = 0;  ///< the bytes of all records up to and including this one
  Step step;
  FeedState feed;

  nic::Mbuf views;  ///< a chain that keeps the received packets from being freed
  FifoArena* arena = nullptr;
  FifoArena::Mark mark{};
};

/// A shard's end of a relay. Used by that shard's worker.
class alignas(kCacheLine) Tap {
 public:
  Tap(Shard& shard, const RelayRecord& start) : shard_{shard}, latest_{&start}, taken_{start.end} {}

  /// Gives the shard some of the steps that wait. Returns false if it had nothing to do.
  bool poll(Instant now);

  /// For any thread. Acquire: what was done with the steps comes before their room's reuse.
  [[nodiscard]] std::uint64_t taken() const { return taken_.load(std::memory_order_acquire); }

 private:
  Shard& shard_;
  const RelayRecord* latest_;
  std::atomic<std::uint64_t> taken_;
};

/// Passes a channel's steps to the shards on other workers. Each step is written once, for all of
/// them, and its events stay in the mbufs that they came in.
///
/// Its worker stops receiving while a shard is far behind. What it has already taken in can still
/// be much, as when a gap closes, so there is a large arena behind the small one that stays in the
/// cache. If even that fills up, the other shards' streams get a gap.
///
/// Used by the sequencing worker. Allocates only when it is made.
class Relay {
 public:
  Relay(nic::Pools& pools, std::size_t spill_size);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  /// Before the first step.
  Tap& add_tap(Shard& shard) { return taps_.emplace_back(shard, *newest_); }

  void send(const Step& step, const FeedState& feed);
  /// Also frees what all shards have taken.
  [[nodiscard]] bool is_congested();

  // For any thread.
  [[nodiscard]] std::uint64_t sent() const { return sent_.value(); }
  /// What the slowest shard has taken of that.
  [[nodiscard]] std::uint64_t taken() const;
  [[nodiscard]] std::uint64_t overruns() const { return overruns_.value(); }

 private:
  bool send_events(const step::Events& events, const FeedState& feed);
  RelayRecord* make_record(std::size_t size, std::size_t spare);
  void publish(RelayRecord* record, const Step& step, const FeedState& feed);
  void free_oldest();

  nic::Pools& pools_;
  FifoArena usual_;
  FifoArena spill_;
  Counter sent_;
  RelayRecord* newest_;
  RelayRecord* oldest_;
  std::deque<Tap> taps_;
  bool is_in_gap_ = false;
  Counter overruns_;
};

}  // namespace penstock::dataplane
