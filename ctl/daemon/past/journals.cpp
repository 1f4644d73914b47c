#include "ctl/daemon/past/journals.h"

#include <algorithm>
#include <thread>

#include "ctl/daemon/log.h"
#include "ctl/daemon/rules/past_rules.h"
#include "journal/reading/locate.h"

namespace penstock::ctl {
namespace {

constexpr Duration kWaitForDisk = std::chrono::seconds{2};

}  // namespace

Outcome<Journals::Journal> Journals::find(const std::string& channel,
                                          std::string_view purpose) const {
  const Deployment::View view = deployment_.view();
  TRY_ASSIGN(const plant::Channel* spec, view.inventory.channel(channel));
  TRY(check_has_journal(*spec, purpose));
  // A channel that runs has checked its own.
  if (!view.inventory.location_of(channel)) TRY(journal::Ends::checked(root_ / channel));
  return Journal{root_ / channel, view.inventory.schemas().at(spec->schema), spec->incarnation};
}

Outcome<Journals::Journal> Journals::find_current(const std::string& channel,
                                                  std::string_view purpose) const {
  TRY_ASSIGN(Journal found, find(channel, purpose));
  const auto look = [&] {
    const plant::Report running = deployment_.glance({.max_streams = 0});
    const auto own = std::ranges::find(running.channels, channel, &plant::ChannelReport::name);
    return (own != running.channels.end() ? own->journal : std::nullopt)
        .value_or(plant::JournalReport{});
  };
  const Instant end = Clock::now() + kWaitForDisk;
  plant::JournalReport state = look();
  for (const journal::Position wanted = state.position;
       state.written < wanted && state.fault.empty() && Clock::now() < end; state = look()) {
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  return found;
}

Outcome<journal::Position> Journals::locate(const std::string& channel,
                                            const std::string& from) const {
  TRY_ASSIGN(const Journal found, find_current(channel, "--from"));
  journal::Position position = journal::Ends::of(found.folder).end();
  if (!from.empty()) {
    TRY_ASSIGN(const plant::Start start, plant::parse_start(from));
    journal::Formats formats = found.formats();
    TRY_ASSIGN(position, journal::locate(formats, start, std::chrono::system_clock::now()));
  }
  if (position != journal::kNoPosition) return position;
  return refuse(Refusal::Kind::kUnavailable,
                fmt::format("nothing has been written to {} yet; penctl stats says why",
                            found.folder.string()));
}

Result<> Journals::erase(const std::string& channel) const {
  std::error_code error;
  std::filesystem::remove_all(root_ / channel, error);
  if (error) return fail("cannot remove {}: {}", (root_ / channel).string(), error.message());
  return {};
}

void Journals::set_aside(const std::string& channel) const {
  std::error_code error;
  if (!std::filesystem::exists(root_ / channel, error)) return;
  const std::filesystem::path aside = root_ / (channel + "~removed");
  std::filesystem::remove_all(aside, error);
  std::filesystem::rename(root_ / channel, aside, error);
  log::warning(error ? fmt::format("cannot make {}: {}", aside.string(), error.message())
                     : fmt::format("the journal of '{}' is kept as {}", channel, aside.string()));
}

}  // namespace penstock::ctl
