#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "dataplane/cluster/braid.h"
#include "dataplane/cluster/format_fetch.h"

namespace penstock::dataplane {

/// Gives a channel's fan-out what the list has for this appliance, in the home's order, as if it
/// had been sequenced here. Used by one worker. Allocates only when it is made.
class ListReader {
 public:
  struct Settings {
    Seat self = 0;
    std::uint64_t salt = 0;  ///< part of its sessions' names, so that no other run has the same
    /// False where the fan-out has a feed of its own. It then only learns layouts, for others.
    bool delivers = true;
    std::size_t max_event = 0;
  };

  ListReader(Settings settings, Braid& braid, Outbox& outbox, wire::cluster::Post& post)
      : settings_{settings}, braid_{braid}, outbox_{outbox}, post_{post}, formats_{settings.self} {}

  /// Returns true if there is more to read at once.
  bool read(Instant now);
  /// The list up to its end was written here, so there is nothing to read of that.
  void skip_own_list();
  /// Says that the session of the list so far will not go on.
  void break_off();

  /// The fan-out has had all before it.
  [[nodiscard]] wire::cluster::Position position() const { return position_; }
  /// Whether it is in one list with every strand.
  [[nodiscard]] bool has_footing() const { return has_footing_; }
  [[nodiscard]] bool is_feed_live() const { return state_.is_live; }
  [[nodiscard]] Instant deadline() const { return is_stalled_ ? formats_.deadline() : kNever; }
  FormatFetch& formats() { return formats_; }

  // For any thread.
  [[nodiscard]] std::uint64_t lost() const { return lost_.value(); }

 private:
  using Entry = wire::cluster::Entry;
  using State = wire::cluster::State;
  using Position = wire::cluster::Position;

  struct Bookmark {
    wire::cluster::Log::Index index = 0;
    std::uint64_t restarts = 0;
  };

  void find_footing();
  void skip_to(wire::cluster::Place end);
  /// All strands have all that comes before this, and none will take any of it back.
  [[nodiscard]] wire::cluster::Place horizon() const;
  /// False if it must wait for a layout.
  bool take(const wire::cluster::Strand& strand, wire::cluster::Log::Index index, Instant now);
  void deliver(const Entry& entry, Bytes bytes, const schemas::Binding* binding);
  /// The whole event, once its last part has come.
  std::optional<Bytes> assemble(const Entry& entry, Bytes part);
  void enter(const State& state);
  void begin_session(const State& state);
  void add_gap(std::uint64_t count);
  void finish_burst();

  Settings settings_;
  Braid& braid_;
  Outbox& outbox_;
  wire::cluster::Post& post_;
  FormatFetch formats_;
  std::array<Bookmark, plant::kRendezvousStrands> bookmarks_{};
  std::uint64_t term_ = 0;
  Position position_ = 0;
  bool has_footing_ = false;
  bool is_stalled_ = false;

  State state_;
  Position stated_at_ = 0;
  std::uint64_t sessions_ = 0;

  ZeroedArray<std::byte> large_{kMaxEventSize};
  std::size_t large_size_ = 0;
  std::optional<Position> next_part_;
  Counter lost_;
};

}  // namespace penstock::dataplane
