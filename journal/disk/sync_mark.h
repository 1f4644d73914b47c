#pragma once

#include <optional>

#include "journal/disk/block.h"
#include "journal/disk/files.h"

namespace penstock::journal {

/// A note of how far the events have been synced. By it, a write that a crash cut short, of which
/// nothing was promised, is told from a file that has lost its end.
class SyncMark {
 public:
  explicit SyncMark(const Path& folder) : path_{folder / "synced"} {}

  /// Nothing if it is missing or damaged.
  [[nodiscard]] std::optional<Position> read() const;
  /// It is not synced itself, and may fail: to lag does no harm.
  void write(Position synced);

 private:
  Path path_;
  FileDescriptor file_;
};

}  // namespace penstock::journal
