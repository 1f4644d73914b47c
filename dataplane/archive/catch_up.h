#pragma once

#include <absl/container/flat_hash_set.h>

#include <deque>

#include "dataplane/archive/detour.h"
#include "journal/reading/replay.h"
#include "journal/state/painter.h"

namespace penstock::dataplane {

/// The journal reader's half of a catch-up: it supplies a stream's detour with a snapshot or with
/// the past, and then brings it back to the live channel. Used by that reader's thread.
class CatchUp {
 public:
  struct Order {
    std::shared_ptr<Detour> detour;
    Endpoint to;
    std::optional<journal::Position> rewind;      ///< or else it begins with a snapshot
    journal::Position at = journal::kNoPosition;  ///< where the detour began
    std::uint64_t first_version = 0;              ///< the lowest id that its change could give one
  };

  /// How much of the journal it may read.
  struct Reach {
    journal::Position end = journal::kNoPosition;
    bool is_stalled = false;  ///< the channel has gone on, and the disk does not follow
    bool is_crowded = false;  ///< snapshots under way hold all the memory that they may
  };

  CatchUp(Order order, journal::Formats& formats, journal::Picture::Limits limits)
      : order_{std::move(order)}, formats_{formats}, limits_{limits} {}

  [[nodiscard]] const Order& order() const { return order_; }
  [[nodiscard]] bool is_over() const { return order_.detour->is_over(); }
  [[nodiscard]] bool is_new() const { return phase_ == Phase::kNew; }
  /// If so, it holds a file and a table of orders.
  [[nodiscard]] bool has_begun() const { return replay_.has_value(); }
  /// If so, the painter must not pass the place where its detour began.
  [[nodiscard]] bool awaits_picture() const { return is_new() && !order_.rewind; }
  /// What it holds of a snapshot that its stream has yet to take.
  [[nodiscard]] std::size_t bytes_held() const {
    return waiting_.size() * sizeof(Waiting) + waiting_bytes_.size();
  }

  /// Before its first step, and whenever they have changed.
  void set_versions(std::vector<journal::Version> versions);
  /// Returns false if it could do nothing.
  bool step(const journal::Painter& painter, Reach reach);
  /// While it is new: the stream gets a gap instead, and goes live.
  void forgo();

 private:
  enum class Phase { kNew, kReading, kAwaitingFence, kReadingToFence, kDone };

  struct Waiting {
    Item item;
    std::size_t offset = 0;
  };

  Result<bool> advance(const journal::Painter& painter, Reach reach);
  Result<> pass_versions_on();
  Result<> begin_with_snapshot(const journal::Painter& painter, Reach reach);
  Result<bool> read_up_to(journal::Position end);
  void pass_on(const journal::Replay::Step& step);
  void note_orders(const journal::Entry& entry);
  void end_reading();
  void ask_to_come_back(Item::Kind how);
  void give_up();

  void send(Item item, Bytes bytes = {});
  void send_event(const schemas::Event& event, journal::Position position);
  void send_gap(std::uint64_t count) { send({.kind = Item::Kind::kGap}, bytes_in(count)); }
  bool send_waiting();

  Order order_;
  journal::Formats& formats_;
  journal::Picture::Limits limits_;
  std::vector<journal::Version> versions_;
  bool has_new_versions_ = false;
  std::optional<journal::Replay> replay_;
  Phase phase_ = Phase::kNew;
  journal::Position snapshot_at_ = journal::kNoPosition;
  journal::Position fence_ = journal::kNoPosition;
  bool has_caught_up_ = false;

  // The worker follows only the orders that it saw added. It is handed the others, as they stood a
  // moment ago, and again each that has changed by the fence. So there are fewer in every round.
  bool has_handed_orders_ = false;
  absl::flat_hash_set<std::uint64_t> handed_;
  absl::flat_hash_set<std::uint64_t> changed_;

  /// What the detour has had no room for.
  std::deque<Waiting> waiting_;
  std::vector<std::byte> waiting_bytes_;
};

}  // namespace penstock::dataplane
