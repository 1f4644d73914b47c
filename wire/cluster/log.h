#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "base/bytes.h"
#include "base/zeroed_array.h"
#include "wire/cluster/entry.h"

namespace penstock::wire::cluster {

/// The latest entries of a list that have reached an appliance, and for whom they are complete.
/// The oldest make way. Used by one thread. Allocates only when it is made.
class Log {
 public:
  /// Counts the entries that it has been given.
  using Index = std::uint64_t;

  /// The part of a list that one home has made.
  struct Era {
    std::uint64_t term = 0;
    Position start = 0;
  };

  /// It takes no more than the budget, which is shared between entries and their bytes.
  explicit Log(std::size_t budget);

  /// Forgets everything, and goes on from there.
  void restart(Place place, Seats complete_for, const State& state);
  /// A new home goes on from there, so what an earlier one gave out beyond is forgotten.
  void begin_term(Place place);
  /// Forgets its terms after that one. False, and nothing is forgotten, if it never had it.
  bool go_back_to_term(std::uint64_t term);

  /// At `end` or later.
  void append(const Entry& entry, Bytes bytes);
  void extend_to(Position end) { end_ = std::max(end_, end); }
  /// From `end` on, it gets all that these want.
  void cover(Seats seats);
  /// From `end` on, who wants an entry is decided by the interests of this revision.
  void revise(std::uint64_t revision);

  [[nodiscard]] Place end() const { return {eras_[era_count_ - 1].term, end_}; }
  /// It has forgotten what came before, or never had it.
  [[nodiscard]] Position floor() const { return floor_; }
  [[nodiscard]] const Era& first_era() const { return eras_.front(); }
  [[nodiscard]] std::optional<Era> era_after(std::uint64_t term) const;
  /// Where to go on for one that is at `place`, which may have to go back. Nothing if it cannot.
  [[nodiscard]] std::optional<Place> resume(Place place) const;
  /// Those for whom it has all from there on.
  [[nodiscard]] Seats complete_for(Position from) const;
  /// 0 if it does not know.
  [[nodiscard]] std::uint64_t revision_at(Position from) const {
    return from >= revised_at_ ? revision_ : 0;
  }
  /// As it is at `end`.
  [[nodiscard]] State state() const;
  [[nodiscard]] std::uint64_t restarts() const { return restarts_; }
  /// Rises whenever entries are taken back.
  [[nodiscard]] std::uint64_t edition() const { return edition_; }
  /// For its one reader: the lowest position from which they have been, since the last call.
  Position take_cut() { return std::exchange(cut_, UINT64_MAX); }

  /// The first entry at that position or later, or else `newest`. A good hint makes it quick.
  [[nodiscard]] Index find(Position position, Index hint) const;
  /// The index after the last.
  [[nodiscard]] Index newest() const { return newest_; }
  [[nodiscard]] Entry& operator[](Index index) const { return slot(index).entry; }
  /// Aligned to 8.
  [[nodiscard]] Bytes bytes_of(Index index) const {
    return {&bytes_[slot(index).place & (bytes_.size() - 1)], slot(index).size};
  }
  /// Whether what it holds from there on takes over half of it.
  [[nodiscard]] bool is_half_full_from(Position position) const;

 private:
  struct Slot {
    Entry entry;
    std::uint64_t place : 52;  ///< counts the bytes ever written
    std::uint64_t size : 12;
  };

  [[nodiscard]] Slot& slot(Index index) const { return slots_[index & (slots_.size() - 1)]; }
  void cut_at(Position position);

  // The size of each is a power of two.
  ZeroedArray<Slot> slots_;
  ZeroedArray<std::byte> bytes_;
  Index oldest_ = 0;
  Index newest_ = 0;
  std::uint64_t head_ = 0;

  Position floor_ = 0;
  Position end_ = 0;
  std::array<Era, 16> eras_{};
  std::size_t era_count_ = 1;
  std::uint64_t restarts_ = 0;
  std::uint64_t edition_ = 0;
  Position cut_ = UINT64_MAX;

  Seats covered_;
  Position covered_since_ = 0;  ///< the latest of the next
  std::array<Position, Seats::kCount> covered_from_{};
  std::uint64_t revision_ = 0;
  Position revised_at_ = 0;

  State state_;
  Position stated_at_ = 0;  ///< the position of the event that has its `next_number`
};

}  // namespace penstock::wire::cluster
