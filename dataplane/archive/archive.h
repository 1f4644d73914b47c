#pragma once

#include <list>
#include <mutex>
#include <thread>

#include "dataplane/archive/catch_up.h"
#include "dataplane/archive/errands.h"
#include "dataplane/archive/scribe.h"
#include "plant/report.h"

namespace penstock::dataplane {

/// One channel's journal, with all that runs away from its workers: a thread that writes it, and
/// one that reads it for the picture, for catch-ups and for errands. So a slow disk or a long
/// replay holds up neither a worker nor another channel.
///
/// Made, changed and destroyed by the updater.
class Archive {
 public:
  struct Settings {
    journal::Path folder;
    std::size_t shards = 1;
    std::size_t buffer = 0;
    Paging paging = Paging::kDense;
    journal::Picture::Limits limits;
    bool misses_downtime = false;  ///< so that even a clean stop leaves a gap
    bool has_threads = true;       ///< or else its owner calls `write` and `read`
  };

  /// What one change does to the channel's subscriptions.
  struct Change {
    std::vector<journal::Versions::Name> leaving;
    std::vector<const plant::Subscription*> coming;
    std::map<std::string, journal::Position> rewinds;  ///< by subscription
    std::vector<CatchUp::Order> catch_ups;
  };

  /// Reads from the latest checkpoint to the end, and writes nothing until `start`. Refuses the
  /// journal of another schema, of a newer release, or of another running appliance.
  static Result<std::unique_ptr<Archive>> open(const plant::Channel& spec,
                                               const schemas::Schema& schema, Settings settings);
  ~Archive();

  // The workers' ends.
  Recorder& recorder() { return recorder_; }
  ReceiptBox& receipts(std::size_t shard) { return boxes_[shard]; }
  Errands& errands(std::size_t shard) { return errands_[shard]; }

  // For taking up the session that was under way, before `start`.
  [[nodiscard]] const journal::Painter& painter() const { return painter_; }
  journal::Formats& formats() { return formats_; }
  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] journal::Position former_end() const { return opening_.front().reached; }
  [[nodiscard]] std::vector<journal::Version> versions_of(Endpoint to) const;
  [[nodiscard]] std::set<Endpoint> followers() const;

  void start();
  void revise(plant::Journaling settings) { scribe_.revise(settings); }
  void add_format(ndr::FormatPtr format) { scribe_.add_format(std::move(format)); }

  /// Before a change is published. Nothing is read beyond here until it is recorded.
  void hold();
  /// In the first, all that does not come again has gone.
  void record(Change change, journal::Position at);
  [[nodiscard]] std::size_t catch_ups() const { return catch_up_count_; }

  // Each returns false if it had nothing to do.
  bool write(Instant now);
  bool read(Instant now);

  /// For any thread.
  void report(plant::ChannelReport& report) const;

 private:
  Archive(const plant::Channel& spec, const schemas::Schema& schema, Settings settings,
          const journal::Ends& ends, FileDescriptor lock);

  CatchUp::Reach take_changes(Instant now);
  bool step_catch_ups(CatchUp::Reach reach, Instant now);
  bool paint(journal::Position end, Instant now);

  Settings settings_;
  FileDescriptor lock_;
  std::vector<journal::Head> opening_;
  bool was_cut_off_;
  bool has_started_ = false;

  Recorder recorder_;
  std::deque<ReceiptBox> boxes_;
  std::deque<Errands> errands_;
  Scribe scribe_;
  Instant versions_due_;

  // The reader's own.
  journal::Formats formats_;
  journal::Painter painter_;
  std::list<CatchUp> running_;
  journal::Position last_written_ = journal::kNoPosition;
  Instant moved_at_;
  bool has_queue_ = false;  ///< of snapshots that lack room
  Instant queue_since_ = kNever;
  Instant full_since_ = kNever;  ///< with as many catch-ups begun as there may be
  Counter damaged_;
  Counter errands_run_;

  mutable std::mutex mutex_;  ///< guards the next four
  journal::Versions versions_;
  bool has_changed_ = false;
  journal::Position horizon_ = journal::kNoEnd;
  std::vector<CatchUp::Order> orders_;
  std::atomic<std::size_t> catch_up_count_{0};

  std::jthread writer_;
  std::jthread reader_;
};

}  // namespace penstock::dataplane
