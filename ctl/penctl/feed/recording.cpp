#include "ctl/penctl/feed/recording.h"

#include <sys/stat.h>
#include <unistd.h>

#include "ctl/penctl/feed/notice.h"

namespace penstock::penctl {
namespace {

using wire::capture::FeedFile;

using FileId = std::pair<dev_t, ino_t>;

constexpr std::uint64_t kMaxNotices = 100;

std::optional<FileId> regular_file(const std::string& path, int descriptor_for_dash) {
  struct stat status {};
  const int failed =
      path == "-" ? fstat(descriptor_for_dash, &status) : stat(path.c_str(), &status);
  if (failed != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileId{status.st_dev, status.st_ino};
}

}  // namespace

void Recording::add_flags(std::vector<ctl::Flag>& flags) {
  flags.insert(
      flags.end(),
      {{"FILE", "", &path_,
        "pcap, pcapng or length-prefixed events, plain or compressed; - is standard input", true},
       {"--destination", "ADDR:PORT", &destinations_,
        "The feed to read from a capture of several; twice for its A and B lines"},
       {"--gap-timeout", "DURATION", &gap_timeout_,
        "How long a gap may stay open, in a capture's own time (default: 50ms)"}});
}

Result<FeedFile> Recording::open(const schemas::Schema& schema) const {
  FeedFile::Settings settings{.size_of = [&schema](Bytes start) -> std::size_t {
    const schemas::Layout* layout = schema.declared_layout(start);
    return layout != nullptr ? layout->size : 0;
  }};
  for (const std::string& text : destinations_) {
    TRY_ASSIGN(settings.destinations.emplace_back(), parse_endpoint(text));
  }
  return FeedFile::open(path_, std::move(settings));
}

Result<Consumer::Settings> Recording::consumer_settings() const {
  Consumer::Settings settings{.sequencing = {.lines = wire::capture::Lines::kMaxLines},
                              .max_notices = kMaxNotices};
  if (gap_timeout_) {
    TRY_ASSIGN(settings.sequencing.gap_timeout, parse_duration(*gap_timeout_));
  }
  return settings;
}

bool Recording::is_same_file(const std::string& other) const {
  const std::optional<FileId> own = regular_file(path_, STDIN_FILENO);
  return own && own == regular_file(other, STDOUT_FILENO);
}

Result<> consume(FeedFile& file, Consumer& consumer, bool show_progress) {
  ProgressBar bar;
  while (const auto arrival = file.next()) {
    if (file.is_capture()) {
      consumer.accept(arrival->datagram, arrival->line, Instant{arrival->time});
    } else {
      consumer.take(arrival->packet.first, arrival->packet.events);
    }
    if (consumer.is_done()) return consumer.flush();
    if (show_progress) bar.update(file.progress().done, file.progress().total);
  }
  consumer.poll(kNever);
  return consumer.flush();
}

Result<> conclude(const FeedFile& file) {
  for (const std::string& warning : file.warnings()) notify("warning: " + warning);
  return file.verdict();
}

}  // namespace penstock::penctl
