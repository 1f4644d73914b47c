#pragma once

#include <memory>

#include "journal/state/picture.h"

namespace penstock::journal {

/// All that the events before some place come to. With one, nothing has to read a journal from its
/// start.
struct Checkpoint {
  enum class Parts { kBookmark, kAll };

  Bookmark bookmark;
  std::vector<PublisherMark> publishers;
  std::unique_ptr<Picture> picture;  ///< never null

  /// The latest that is whole and not beyond `position`; or else an empty one at the oldest event.
  static Checkpoint before(Position position, Formats& formats, Picture::Limits limits,
                           Parts parts);

  /// Those whose events have been lost would hold twice what a feed then sends again.
  static void remove_beyond(const Path& folder, Position end);

  /// Returns the size of the file.
  static Result<std::size_t> save(const Path& folder, const Bookmark& bookmark,
                                  std::span<const PublisherMark> publishers,
                                  const Picture& picture);
};

}  // namespace penstock::journal
