#pragma once

#include <optional>

#include "journal/disk/block.h"
#include "journal/disk/files.h"

namespace penstock::journal {

/// A note of how far the events have been synced. By it, a write that a crash cut short, of which
/// nothing was promised, is told from a file that has lost its end.
class SyncMark {
 public:
  struct Note {
    Position synced = kNoPosition;
    /// As in a block's head. It is written in place, so even a full disk takes it.
    bool is_exposed = false;
  };

  explicit SyncMark(const Path& folder) : path_{folder / "synced"} {}

  /// Nothing if it is missing or damaged.
  [[nodiscard]] std::optional<Note> read() const;
  /// It is not synced itself, and may fail: to lag does no harm.
  void write(Note note);

 private:
  Path path_;
  FileDescriptor file_;
};

}  // namespace penstock::journal
