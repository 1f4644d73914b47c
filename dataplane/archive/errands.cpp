#include "dataplane/archive/errands.h"

#include <algorithm>

#include "journal/reading/cursor.h"
#include "journal/reading/receipts.h"

namespace penstock::dataplane {
namespace {

/// For receipts that are still on their way to the disk.
constexpr Duration kWaitForReceipts = std::chrono::milliseconds{100};
/// To read on is quicker than to seek, up to about this many events.
constexpr journal::Position kFarAhead = 50'000;

/// Each is asked for after the one before.
class EventFinder {
 public:
  explicit EventFinder(journal::Formats& formats) : cursor_{formats} {}

  /// It lasts until the next call.
  std::optional<wire::native::Record> find(journal::Position position) {
    if (position < entry_.position || position > cursor_.position() + kFarAhead) {
      cursor_.go_to({position});
      entry_ = {.position = position};
    }
    while (cursor_.position() <= position) {
      const std::optional<journal::Entry> next = cursor_.next();
      entry_ = next.value_or(journal::Entry{.position = position});
      if (!next) break;
    }
    if (position - entry_.position >= entry_.events.size()) return std::nullopt;
    const schemas::Event& event = entry_.events[position - entry_.position];
    return wire::native::Record{event.format().id(), event.bytes};
  }

 private:
  journal::Cursor cursor_;
  journal::Entry entry_;
};

}  // namespace

bool Errand::run(journal::Formats& formats, Instant now) {
  // Acquire and release: each change of state hands the other members over.
  if (state.load(std::memory_order_acquire) != State::kAsked) return false;
  const journal::Numbering numbering =
      journal::numbering_of(formats.folder(), session, began, first, kMaxEvents);
  patience_ends = std::min(patience_ends, now + kWaitForReceipts);
  if (numbering.positions.empty() && now < patience_ends) return false;

  constexpr std::uint64_t kOneMissing = 1;
  const wire::native::Record notice{wire::native::kGapNotice, bytes_in(kOneMissing)};
  EventFinder finder{formats};
  std::vector<std::pair<FormatId, std::size_t>> ends;
  bytes.clear();
  found = numbering.first;
  for (const journal::Position position : numbering.positions) {
    const auto record =
        position != journal::kNoPosition ? finder.find(position).value_or(notice) : notice;
    bytes.insert(bytes.end(), record.event.begin(), record.event.end());
    ends.emplace_back(record.format, bytes.size());
    if (bytes.size() >= kMaxBytes) break;
  }
  records.clear();
  for (std::size_t start = 0; const auto& [format, end] : ends) {
    records.push_back({format, Bytes{bytes}.first(end).subspan(std::exchange(start, end))});
  }
  patience_ends = kNever;
  state.store(State::kDone, std::memory_order_release);
  return true;
}

}  // namespace penstock::dataplane
