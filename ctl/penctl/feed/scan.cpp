#include <unistd.h>

#include "ctl/penctl/commands.h"
#include "ctl/penctl/feed/local_channel.h"
#include "ctl/penctl/feed/notice.h"
#include "ctl/penctl/feed/query.h"
#include "ctl/penctl/feed/recording.h"
#include "schemas/catalog.h"

namespace penstock::penctl {
namespace {

using wire::capture::Arrival;
using wire::capture::FeedFile;

constexpr std::uint64_t kMaxNotices = 100;

void feed(LocalChannel& channel, FeedFile& file, bool show_progress) {
  read_packets(file, show_progress, [&](const Arrival& arrival) {
    if (file.is_capture()) {
      channel.sequencer().accept(arrival.datagram, arrival.line, Instant{arrival.time});
    } else {
      channel.select(arrival.packet.first, arrival.packet.events);
    }
    return !channel.is_done();
  });
  if (!channel.is_done()) channel.sequencer().poll(kNever);
}

class Scan : public Command {
  Usage usage() override {
    std::vector<Flag> flags{
        recording_.file_flag(),
        {"--schema", "TYPE", &schema_, "The events' schema, such as itch50", true}};
    query_.add_flags(flags);
    flags.insert(flags.end(),
                 {{"--count", "", &count_, "Print only how many events pass", false, {"--json"}},
                  {"--out",
                   "FILE",
                   &out_,
                   "Write them as a length-prefixed file; - is standard output",
                   false,
                   {"--json", "--count"}},
                  recording_.destination_flag(),
                  {"--gap-timeout", "DURATION", &gap_timeout_,
                   "How long a gap may stay open, in the capture's own time (default: 50ms)"}});
    return {.words = "scan",
            .summary = "Filter a recorded feed as a channel would; needs no appliance",
            .flags = std::move(flags),
            .examples = {"penctl scan day.pcap.gz --schema itch50 --filter 'shares >= 10000'",
                         "penctl scan day.itch --schema itch50 --filter 'stock == \"AAPL\"' "
                         "--follow order --out aapl.itch"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const schemas::BuiltIn* built_in, schemas::find_built_in(schema_));
    const schemas::Schema& schema = built_in->schema;
    TRY_ASSIGN(LocalChannel::Settings settings, channel_settings(schema));
    TRY_ASSIGN(FeedFile file, recording_.open(schema));
    TRY_ASSIGN(const auto output, open_output(schema, context.json || query_.json));

    LocalChannel channel{schema, std::move(settings), output.get()};
    const bool events_fill_terminal = !count_ && !out_ && isatty(STDOUT_FILENO) != 0;
    feed(channel, file, !events_fill_terminal);
    TRY(channel.flush());
    channel.tell_totals();
    if (out_) notify(fmt::format("wrote {}", counted(channel.selected(), "event")));
    if (count_) fmt::print("{}\n", channel.selected());
    return conclude(file);
  }

  [[nodiscard]] Result<LocalChannel::Settings> channel_settings(
      const schemas::Schema& schema) const {
    LocalChannel::Settings settings{.follows = !query_.follow.empty(),
                                    .sequencing = {.lines = wire::capture::Lines::kMaxLines},
                                    .max_events = query_.limit.value_or(LocalChannel::kUnlimited),
                                    .max_notices = kMaxNotices};
    if (gap_timeout_) {
      TRY_ASSIGN(settings.sequencing.gap_timeout, parse_duration(*gap_timeout_));
    }
    TRY_ASSIGN(const bool status, query_.includes_status());
    TRY_ASSIGN(settings.rule,
               matcher::compile(schema, query_.filter,
                                {.follow = query_.follow, .include_status = status}));
    return settings;
  }

  [[nodiscard]] Result<std::unique_ptr<EventOutput>> open_output(const schemas::Schema& schema,
                                                                 bool json) const {
    if (count_) return nullptr;
    if (recording_.is_same_file(out_.value_or("-"))) {
      return fail("the output is the file being read; name another");
    }
    if (out_) return output_to_file(*out_);
    return output_as_lines(schema, json);
  }

  Recording recording_;
  std::string schema_;
  Query query_;
  bool count_ = false;
  std::optional<std::string> out_;
  std::optional<std::string> gap_timeout_;
};

}  // namespace

void add_scan(Commands& commands) { commands.push_back(std::make_unique<Scan>()); }

}  // namespace penstock::penctl
