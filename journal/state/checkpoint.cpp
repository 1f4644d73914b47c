#include "journal/state/checkpoint.h"

#include <algorithm>

#include "base/files.h"
#include "journal/state/landmarks.h"

namespace penstock::journal {
namespace {

/// With a value for every key of a lookup.
constexpr std::size_t kLargestBookmark = 2 << 20;

template <typename T>
bool get_list(Unsealer& record, std::vector<T>& list) {
  Bytes bytes;
  if (!record.get(bytes)) return false;
  list = list_in<T>(bytes);
  return true;
}

std::optional<Checkpoint> load_checkpoint(Position position, Formats& formats,
                                          Picture::Limits limits, Checkpoint::Parts parts) {
  const Path path = Series::checkpoints(formats.folder()).path_of(position);
  const bool is_whole = parts == Checkpoint::Parts::kAll;
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(path, error);
  if (error) return std::nullopt;
  const std::string file =
      read_start_of(path, is_whole ? size : std::min(size, kLargestBookmark)).value_or("");
  Bytes rest = bytes_of(file);

  Checkpoint found{.picture = std::make_unique<Picture>(formats.schema(), limits)};
  Bookmark& place = found.bookmark;
  std::optional<Unsealer> record = Unsealer::open(rest);
  if (!record || !record->get(place.position, place.number, place.session, place.is_in_session) ||
      !get_list(*record, place.lookups)) {
    return std::nullopt;
  }
  if (!is_whole) return found;
  record = Unsealer::open(rest);
  if (record && get_list(*record, found.publishers) && found.picture->load(*record, rest, formats))
    return found;
  return std::nullopt;
}

}  // namespace

Checkpoint Checkpoint::before(Position position, Formats& formats, Picture::Limits limits,
                              Parts parts) {
  const std::vector<Position> all = Series::checkpoints(formats.folder()).list();
  const auto later = std::ranges::upper_bound(all, position);
  std::optional<Bookmark> landmark =
      parts == Parts::kBookmark ? Landmarks::before(formats.folder(), position) : std::nullopt;
  for (auto each = later; each != all.begin() && !(landmark && each[-1] <= landmark->position);) {
    if (auto found = load_checkpoint(*--each, formats, limits, parts)) return std::move(*found);
  }
  if (landmark)
    return {std::move(*landmark), {}, std::make_unique<Picture>(formats.schema(), limits)};
  // The events that taught the lookup may have gone, but a later checkpoint still knows.
  Checkpoint oldest{.picture = std::make_unique<Picture>(formats.schema(), limits)};
  if (later == all.end() || !Ends::of(formats.folder()).is_trimmed) return oldest;
  const auto next = load_checkpoint(*later, formats, limits, Parts::kBookmark);
  if (next && next->bookmark.session <= position) oldest.bookmark.lookups = next->bookmark.lookups;
  return oldest;
}

void Checkpoint::remove_beyond(const Path& folder, Position end) {
  const Series series = Series::checkpoints(folder);
  for (std::error_code ignored; const Position each : series.list()) {
    if (each > end) std::filesystem::remove(series.path_of(each), ignored);
  }
}

Result<std::size_t> Checkpoint::save(const Path& folder, const Bookmark& bookmark,
                                     std::span<const PublisherMark> publishers,
                                     const Picture& picture) {
  TRY_ASSIGN(Draft file, begin_draft(Series::checkpoints(folder).path_of(bookmark.position)));
  Sealer record;
  record.put(bookmark.position, bookmark.number, bookmark.session, bookmark.is_in_session,
             std::as_bytes(std::span{bookmark.lookups}));
  record.seal();
  record.put(std::as_bytes(publishers));
  TRY(picture.save(record, file));
  return file.commit();
}

}  // namespace penstock::journal
