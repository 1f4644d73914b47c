#pragma once

#include <optional>

#include "journal/disk/log_writer.h"
#include "journal/reading/cursor.h"

namespace penstock::journal {

/// Bookmarks, left far more often than a checkpoint could be. From one, a replay that needs no
/// open orders has only a few megabytes to go to its start. Losing them only costs time.
class Landmarks {
 public:
  explicit Landmarks(const Formats& formats)
      : writer_{Series::landmarks(formats.folder()), formats.schema().format->id()} {}

  /// The latest that is not beyond `position`.
  static std::optional<Bookmark> before(const Path& folder, Position position);

  /// Leaves one if that is worth its room, now that the cursor has read so many bytes in all.
  void pass(const Cursor& cursor, std::uint64_t bytes);

 private:
  LogWriter writer_;
  std::uint64_t due_at_ = 0;
};

}  // namespace penstock::journal
