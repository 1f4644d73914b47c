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

Result<plant::Framing> parse_feed_framing(std::string_view text) {
  Result<plant::Framing> framing = plant::parse_framing(text);
  if (framing && framing != plant::Framing::kNative) return framing;
  return fail("'{}' is not the framing of a feed; write moldudp64 or iextp", text);
}

}  // namespace

void Recording::add_flags(std::vector<ctl::Flag>& flags) {
  flags.insert(
      flags.end(),
      {{"FILE", "", &path_,
        "pcap, pcapng or length-prefixed events, plain or compressed; - is standard input", true},
       {"--destination", "ADDR:PORT", ctl::each_parsed(&destinations_, parse_endpoint),
        "The feed to read from a capture of several; twice for its A and B lines"},
       {"--framing", "moldudp64|iextp", ctl::parsed(&framing_, parse_feed_framing),
        "How the feed's packets are framed (default: as the schema or the capture says)"},
       {"--gap-timeout", "DURATION", ctl::parsed(&gap_timeout_, parse_duration),
        "How long a gap may stay open, in a capture's own time (default: 50ms)"}});
}

Result<FeedFile> Recording::open(const schemas::Schema& schema,
                                 std::optional<plant::Framing> framing) const {
  const auto size_of = [&schema](Bytes start) -> std::size_t {
    const schemas::Layout* layout = schema.declared->declared_layout(start);
    return layout != nullptr ? layout->size : 0;
  };
  return FeedFile::open(path_, {.size_of = size_of,
                                .destinations = destinations_,
                                .framing = framing_ ? framing_ : framing});
}

Consumer::Settings Recording::consumer_settings(const FeedFile& file) const {
  return {.sequencing = {.framing = file.framing(),
                         .lines = wire::capture::Lines::kMaxLines,
                         .gap_timeout = gap_timeout_},
          .max_notices = kMaxNotices};
}

bool Recording::is_same_file(const std::string& other) const {
  const std::optional<FileId> own = regular_file(path_, STDIN_FILENO);
  return own && own == regular_file(other, STDOUT_FILENO);
}

Result<> consume(FeedFile& file, Consumer& consumer, bool show_progress) {
  ProgressBar bar;
  bool told_of_lines = false;
  while (const auto arrival = file.next()) {
    if (arrival->line != 0 && !std::exchange(told_of_lines, true)) {
      notify(fmt::format("reading {} as A and B lines", file.describe_lines()));
    }
    if (arrival->packet.ends_session) consumer.expect_end(arrival->packet);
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
