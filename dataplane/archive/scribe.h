#pragma once

#include <functional>
#include <mutex>

#include "dataplane/archive/receipt_pad.h"
#include "dataplane/archive/recorder.h"
#include "journal/disk/log_writer.h"
#include "journal/disk/retention.h"
#include "journal/disk/sync_mark.h"
#include "schemas/ndr/format.h"

namespace penstock::dataplane {

/// Moves a journal's spools to the disk, syncs it, and trims it. What the disk refuses is kept and
/// tried again, so only a spool that is full ever loses anything. Used by one thread.
class Scribe {
 public:
  struct Parts {
    journal::Path folder;
    FormatId schema{};
    Recorder& recorder;
    std::vector<ReceiptBox*> boxes;
  };

  Scribe(Parts parts, plant::Journaling settings);

  /// Before the first step: the blocks with which a run begins.
  void open(std::span<const journal::Head> heads, bool has_lost_receipts);
  /// Returns false if it had nothing to do, or could not do it.
  bool step(Instant now);
  /// Once the workers have let go. Writes all that is left, and that it is all.
  void close(Instant now);

  // For any thread.
  void revise(plant::Journaling settings);
  /// Before the worker takes an event of it.
  void add_format(ndr::FormatPtr format);
  // Acquire: pairs with the store that follows a write.
  [[nodiscard]] journal::Position written() const {
    return written_.load(std::memory_order_acquire);
  }
  [[nodiscard]] journal::Position oldest() const { return oldest_.value(); }
  void set_checkpointed(journal::Position position) { checkpointed_.set(position); }
  /// Whether old events wait for one before they go. Says so once for each trim.
  bool take_wish_for_checkpoint() { return wants_checkpoint_ && wants_checkpoint_.exchange(false); }
  /// Why it cannot write; empty if it can.
  [[nodiscard]] std::string fault() const;
  /// A sync has failed, so it writes no more.
  [[nodiscard]] bool is_broken() const { return is_broken_; }
  [[nodiscard]] Readings readings() const;

 private:
  /// A series of segments, and when its latest began to hold anything.
  struct Log {
    journal::LogWriter writer;
    journal::Head last;
    Instant used_since = kNever;
  };

  void note_exposure();
  Result<> write_events(Instant now, bool& has_worked);
  Result<> write_receipts(Instant now, bool& has_worked);
  Result<> write_formats();
  Result<> keep_house(Instant now);
  Result<> sync();
  [[nodiscard]] bool is_used_up(const Log& log, Instant now) const;
  static void add(Log& log, const journal::Head& head, Bytes payload = {});
  static void turn_over(Log& log, journal::Kind kind);

  Parts parts_;
  Log events_;
  Log receipts_;
  journal::SyncMark sync_mark_{parts_.folder};
  std::vector<journal::Position> settled_;  ///< for each box
  journal::Position began_ = parts_.recorder.position();
  plant::Journaling settings_;
  Instant sync_due_ = kNever;
  Instant trim_due_;
  Instant retry_at_;
  bool is_exposed_ = false;  ///< as the sync mark has it

  mutable std::mutex mutex_;  ///< guards the next three
  plant::Journaling next_settings_;
  std::vector<ndr::FormatPtr> new_formats_;
  std::string fault_;

  std::atomic<journal::Position> written_{journal::kNoPosition};
  std::atomic<bool> is_broken_{false};
  std::atomic<bool> wants_checkpoint_{false};
  Counter checkpointed_;
  Counter oldest_;
  Counter bytes_written_;
  Counter bytes_held_;
  Counter syncs_;
  Counter failures_;
};

}  // namespace penstock::dataplane
