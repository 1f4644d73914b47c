#pragma once

#include <absl/functional/function_ref.h>

#include "ctl/daemon/past/journals.h"
#include "journal/reading/replay.h"
#include "plant/queue.h"

namespace penstock::ctl {

/// Reads what a queue's filter passes of its journal, as records. Used by one thread at a time.
class QueueReader {
 public:
  struct Found {
    plant::QueueRecord record;
    Bytes bytes;
    std::optional<std::uint64_t> key;  ///< of an event, if the queue has one
    journal::Position start = journal::kNoPosition;
  };

  /// `filter` is the queue's, with any that its owner's entitlement forces.
  static Result<std::unique_ptr<QueueReader>> open(const plant::Queue& queue,
                                                   const std::string& filter,
                                                   Journals::Journal journal,
                                                   journal::Picture::Limits limits,
                                                   journal::Position from);

  /// Goes on for as long as `wants_more`, which it asks after each burst, and for a bounded time.
  /// Returns false if it has come to the end for now.
  Result<bool> read(absl::FunctionRef<bool()> wants_more,
                    absl::FunctionRef<void(const Found&)> take);

  /// Compiles its filter, which otherwise waits until it is needed.
  Result<> check() {
    return replay_.judge().move_to(from_).map([](journal::Position) {});
  }

  [[nodiscard]] std::uint64_t incarnation() const { return journal_.incarnation; }
  [[nodiscard]] const std::string& filter() const { return filter_; }
  [[nodiscard]] journal::Position position() const { return std::max(from_, replay_.position()); }
  /// Of an event that it has found.
  const ndr::FormatPtr& format_of(FormatId format) { return formats_.binding_of(format)->format; }

 private:
  QueueReader(std::string filter, Journals::Journal journal, journal::Picture::Limits limits,
              journal::Position from)
      : filter_{std::move(filter)},
        journal_{std::move(journal)},
        formats_{journal_.formats()},
        replay_{formats_, limits},
        from_{from} {}

  /// Gives a gap if the journal has replaced the queue's. False while it has no block.
  bool look_at_start(absl::FunctionRef<void(const Found&)> take);

  std::string filter_;
  Journals::Journal journal_;
  journal::Formats formats_;
  journal::Replay replay_;
  journal::Position from_;
  bool has_seen_start_ = false;
  bool may_lack_orders_ = false;
  std::optional<schemas::Path> key_;
};

/// Where the field that `--key` names lies.
Result<schemas::Path> path_of_key(const schemas::Schema& schema, const std::string& key);

}  // namespace penstock::ctl
