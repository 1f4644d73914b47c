#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "dataplane/channel/feed_state.h"
#include "dataplane/graph/pipe.h"

namespace penstock::dataplane {

/// What one derived channel gets of one source. To the source it is a subscription, whose events go
/// into a pipe. Those that find it full become a gap.
///
/// Written by the source's first worker. Never allocates.
class Conduit {
 public:
  /// Shared by the conduits of a merge, which take their turns from it.
  using Turns = std::atomic<std::uint64_t>;

  struct Settings {
    std::size_t capacity = 0;
    std::uint64_t first_epoch = 0;
    FormatId lane{};  ///< marks the outputs that the source's publishers have made for it
    Turns* turns = nullptr;
    bool begins_with_gap = false;
  };

  explicit Conduit(Settings settings) : settings_{settings}, pipe_{settings.capacity} {
    miss(settings.begins_with_gap ? 1 : 0);
  }

  void add(const schemas::Event& event, const FeedState& feed) {
    add(Item::describing(event), event.bytes, feed);
  }
  void add_output(Bytes output, const FeedState& feed) {
    add({.kind = Item::Kind::kOutput}, output, feed);
  }
  void add_gap(std::uint64_t count, const FeedState& feed);
  void end_session(const FeedState& feed);
  /// Passes on a change in the feed, and whatever had to wait for room. `feed` is null between
  /// sessions.
  bool catch_up(const FeedState* feed);

  // For any thread.
  [[nodiscard]] FormatId lane() const { return settings_.lane; }
  [[nodiscard]] std::uint64_t first_epoch() const { return settings_.first_epoch; }
  Pipe& pipe() { return pipe_; }
  [[nodiscard]] std::uint64_t lost() const { return lost_.value(); }
  /// From this epoch on, which no event has yet, it takes none.
  void close_at(std::uint64_t epoch) { end_epoch_.store(epoch, std::memory_order_relaxed); }

  /// Once no worker writes to it: adds what still waits, in the room that is kept for that.
  void finish(std::uint64_t missed);

  FeedState latest_feed;  ///< the reader's own

 private:
  /// Of one session.
  struct Untold {
    std::uint64_t missed = 0;
    bool has_ended = false;
  };

  [[nodiscard]] bool covers(const FeedState& feed) const {
    return feed.epoch >= settings_.first_epoch &&
           feed.epoch < end_epoch_.load(std::memory_order_relaxed);
  }
  void add(const Item& item, Bytes bytes, const FeedState& feed);
  void miss(std::uint64_t count);
  bool push(Item item, Bytes bytes);

  Settings settings_;
  Pipe pipe_;
  std::atomic<std::uint64_t> end_epoch_{UINT64_MAX};
  std::uint64_t turn_ = 0;
  std::size_t spare_ = 8 * sizeof(Item);

  // What the reader has not been told, and the feed as it has been.
  Untold untold_;
  Untold later_;  ///< of all the sessions after one whose end still waits
  std::optional<FeedState> told_;
  Counter lost_;
};

}  // namespace penstock::dataplane
