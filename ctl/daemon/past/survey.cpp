#include "ctl/daemon/past/survey.h"

#include <nlohmann/json.hpp>

#include "ctl/daemon/past/moment.h"

namespace penstock::ctl {
namespace {

using plant::Json;

constexpr std::size_t kMaxGapsListed = 1000;

Json show_end(const journal::Frame& frame, std::uint64_t number) {
  return {{"session", wire::to_string(frame.head.name)},
          {"number", number},
          {"time", format_moment(frame.time)}};
}

std::uint64_t size_of_folder(const journal::Path& folder) {
  std::uint64_t size = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator each{folder, error}, end; each != end;
       each.increment(error)) {
    const std::uintmax_t own = each->file_size(error);
    size += error ? 0 : own;
  }
  return size;
}

void verify(const Journals::Journal& found, journal::Position end, Json& shown) {
  journal::Formats formats = found.formats();
  journal::Cursor cursor{formats};
  std::uint64_t events = 0;
  std::uint64_t damaged = 0;
  Json& gaps = shown["gaps"] = Json::array();
  while (cursor.position() < end) {
    const std::optional<journal::Entry> entry = cursor.next(end);
    if (!entry) break;
    events += entry->events.size();
    if (entry->kind != journal::Entry::Kind::kGap) continue;
    damaged += entry->loss == journal::Loss::kDamage ? entry->missing : 0;
    if (gaps.size() == kMaxGapsListed) continue;
    gaps.push_back({{"session", wire::to_string(cursor.block().head.name)},
                    {"number", entry->number},
                    {"count", entry->missing},
                    {"cause", to_string(entry->loss)}});
  }
  shown.update({{"events", events}, {"damaged", damaged}});
}

}  // namespace

Json survey_journal(const Journals::Journal& found, bool verifies) {
  Json shown{{"folder", found.folder.string()},
             {"bytes", size_of_folder(found.folder)},
             {"first", nullptr},
             {"last", nullptr}};
  journal::LogReader log{journal::Series::events(found.folder)};
  const journal::Block* block = nullptr;
  while ((block = log.next()) != nullptr && !block->head.has_events()) continue;
  if (block != nullptr) shown["first"] = show_end(*block, block->head.number);
  log.seek([](const journal::Block& each) {
    return each.head.has_events() ? std::optional{true} : std::nullopt;
  });
  while ((block = log.next()) != nullptr) {
    if (block->head.has_events()) shown["last"] = show_end(*block, block->head.next_number() - 1);
  }
  if (verifies) verify(found, journal::Ends::of(found.folder).end(), shown);
  return shown;
}

}  // namespace penstock::ctl
