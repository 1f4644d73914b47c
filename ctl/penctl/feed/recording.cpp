#include "ctl/penctl/feed/recording.h"

#include <sys/stat.h>
#include <unistd.h>

#include "ctl/penctl/feed/schema_source.h"
#include "ctl/penctl/notice.h"

namespace penstock::penctl {
namespace {

using wire::capture::FeedFile;
using wire::capture::Input;

using FileId = std::pair<dev_t, ino_t>;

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

bool holds_json(Input& input) {
  // More than the blank line that a pcapng file seems to start with.
  constexpr std::size_t kSample = 8;
  const Bytes start = input.peek(kSample);
  return !start.empty() && ndr::JsonLines::recognises(start);
}

/// This and the next return false at the end of the file.
bool play_next(JsonFile& file, Consumer& consumer) {
  const std::optional<Bytes> event = file.next();
  if (event) consumer.take(wire::Sequence{file.line()}, {&*event, 1});
  return event.has_value();
}

bool play_next(FeedFile& file, Consumer& consumer, bool& has_met_b_line) {
  const std::optional<wire::capture::Arrival> arrival = file.next();
  if (!arrival) {
    consumer.poll(kNever);
    return false;
  }
  if (arrival->line != 0 && !std::exchange(has_met_b_line, true)) {
    notify(fmt::format("reading {} as A and B lines", file.describe_lines()));
  }
  if (arrival->packet.ends_session) consumer.expect_end(arrival->packet);
  if (file.is_capture()) {
    consumer.accept(arrival->datagram, arrival->line, Instant{arrival->time});
  } else {
    consumer.take(arrival->packet.first, arrival->packet.events);
  }
  return true;
}

}  // namespace

void Recording::add_flags(std::vector<ctl::Flag>& flags) {
  flags.insert(flags.end(),
               {{"FILE", "", &path_,
                 "A capture or a file of events, plain or compressed; - is standard input", true},
                {"--destination", "ADDR:PORT", ctl::each_parsed(&destinations_, parse_endpoint),
                 "The feed to read from a capture of several; twice for its A and B lines"},
                {"--framing", "moldudp64|iextp", ctl::parsed(&framing_, parse_feed_framing),
                 "How the feed's packets are framed (default: as the schema or the capture says)"},
                {"--gap-timeout", "DURATION", ctl::parsed(&gap_timeout_, parse_duration),
                 "How long a gap may stay open, in a capture's own time (default: 50ms)"}});
}

Result<> Recording::open(const schemas::Schema& schema, std::optional<plant::Framing> framing) {
  TRY_ASSIGN(std::unique_ptr<Input> input, Input::open(path_));
  input_ = input.get();
  if (holds_json(*input)) {
    if (!destinations_.empty()) {
      return fail("{}: only a capture has destinations to pick from", input->name());
    }
    json_.emplace(std::move(input), ndr::JsonLines{schema.format, conventions_of(schema)});
    return {};
  }
  const auto size_of = [&schema](Bytes start) { return schema.declared->declared_size(start); };
  TRY_ASSIGN(FeedFile feed,
             FeedFile::open(std::move(input), {.size_of = size_of,
                                               .destinations = destinations_,
                                               .framing = framing_ ? framing_ : framing}));
  feed_.emplace(std::move(feed));
  return {};
}

wire::Sequencer::Settings Recording::sequencing() const {
  if (!feed_) return {};
  return {.framing = feed_->framing(),
          .lines = wire::capture::Lines::kMaxLines,
          .gap_timeout = gap_timeout_};
}

bool Recording::is_same_file(const std::string& other) const {
  const std::optional<FileId> own = regular_file(path_, STDIN_FILENO);
  return own && own == regular_file(other, STDOUT_FILENO);
}

Result<> Recording::play(Consumer& consumer, bool show_progress) {
  ProgressBar bar;
  bool has_met_b_line = false;
  input_->while_quiet([&] { return consumer.flush() && !consumer.is_done(); });
  while (feed_ ? play_next(*feed_, consumer, has_met_b_line) : play_next(*json_, consumer)) {
    if (consumer.is_done()) break;
    const wire::capture::Progress progress = feed_ ? feed_->progress() : json_->progress();
    if (show_progress) bar.update(progress.done, progress.total);
  }
  input_->while_quiet({});
  return consumer.flush();
}

Result<> Recording::conclude() const {
  if (feed_) {
    for (const std::string& warning : feed_->warnings()) notify("warning: " + warning);
    return feed_->verdict();
  }
  const std::optional<std::string>& cut = json_->cut();
  if (!cut) return json_->verdict();
  notify("warning: " + *cut);
  return {};
}

}  // namespace penstock::penctl
