#pragma once

#include "base/clock.h"
#include "journal/state/checkpoint.h"
#include "journal/state/landmarks.h"

namespace penstock::journal {

/// Keeps a journal's picture up to date as it grows, and leaves checkpoints behind.
/// Used by one thread.
class Painter {
 public:
  /// The most publishers that it remembers. The longest silent make way.
  static constexpr std::size_t kMaxPublishers = 4096;

  /// It starts at the latest checkpoint that is not beyond `end`.
  Painter(Formats& formats, Picture::Limits limits, Position end);

  /// Takes in one entry. False if there is none before `until`.
  bool advance(Position until);
  /// For when the journal ends short of a place that it should have reached.
  void give_up_before(Position position, Loss loss) {
    picture_->take(cursor_.give_up_before(position, loss));
  }
  /// Saves a checkpoint if that is worth its cost by now, or else if it `must`.
  void save(Instant now, bool must = false);
  /// A checkpoint holds all that it has taken in before here.
  [[nodiscard]] Position checkpointed(Position end) const {
    return !has_unsaved() && cursor_.position() >= end ? end : saved_position_;
  }

  [[nodiscard]] const Picture& picture() const { return *picture_; }
  [[nodiscard]] const Cursor& cursor() const { return cursor_; }
  [[nodiscard]] std::vector<PublisherMark> publishers() const;
  /// How many events it has found damaged.
  [[nodiscard]] std::uint64_t damaged() const { return damaged_; }

 private:
  struct Reached {
    std::uint64_t next = 0;
    Position position = kNoPosition;
  };

  void note_publisher(const Head& head);
  [[nodiscard]] bool has_unsaved() const { return cursor_.position() != saved_position_; }

  Formats& formats_;
  Cursor cursor_;
  Position former_end_;  ///< what was written after it has been through no loss of power
  Landmarks landmarks_{formats_};
  std::uint64_t bytes_read_ = 0;
  std::unique_ptr<Picture> picture_;
  absl::flat_hash_map<std::uint64_t, Reached> publishers_;
  std::uint64_t damaged_ = 0;
  /// In this run. A loss of power may have taken events that their publishers will send again.
  bool is_past_damage_ = false;

  Position saved_position_ = kNoPosition;
  // Of the latest try to save.
  bool has_failed_ = false;
  Address saved_address_ = 0;
  std::size_t saved_size_ = 0;
  Instant saved_at_;
  std::uint64_t bytes_since_ = 0;
};

}  // namespace penstock::journal
