#include "journal/state/landmarks.h"

#include <algorithm>

namespace penstock::journal {
namespace {

constexpr std::uint64_t kLeastBytesApart = 2 << 20;
constexpr std::uint64_t kTimesTheirSizeApart = 32;
constexpr std::uint64_t kLandmarksSegment = 1 << 20;

}  // namespace

std::optional<Bookmark> Landmarks::before(const Path& folder, Position position) {
  LogReader log{Series::landmarks(folder)};
  log.seek([&](const Block& block) { return block.head.position <= position; });
  std::optional<Bookmark> found;
  for (const Block* block = nullptr;
       (block = log.next()) != nullptr && block->head.position <= position;) {
    if (block->is_damaged) continue;
    const Head& head = block->head;
    found = {head.position, head.number, head.session, head.is_in_session,
             list_in<matcher::EventReader::Known>(block->payload)};
  }
  return found;
}

void Landmarks::pass(const Cursor& cursor, std::uint64_t bytes) {
  if (bytes < std::max(due_at_, kLeastBytesApart)) return;
  const Bookmark place = cursor.bookmark();
  const Bytes lookups = std::as_bytes(std::span{place.lookups});
  due_at_ = bytes + std::max(kLeastBytesApart, kTimesTheirSizeApart * lookups.size());
  if (!writer_.write()) return;
  if (writer_.segment_size() >= kLandmarksSegment) writer_.turn_over();
  writer_.add({.position = place.position,
               .number = place.number,
               .session = place.session,
               .size = static_cast<std::uint32_t>(lookups.size()),
               .kind = Kind::kLandmark,
               .is_in_session = place.is_in_session},
              lookups, std::chrono::system_clock::now());
  std::ignore = writer_.write();
}

}  // namespace penstock::journal
