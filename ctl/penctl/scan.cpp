#include <unistd.h>

#include "ctl/penctl/commands.h"
#include "ctl/penctl/feed/local_channel.h"
#include "ctl/penctl/feed/notice.h"
#include "ctl/penctl/feed/query.h"
#include "ctl/penctl/feed/recording.h"
#include "schemas/catalog.h"

namespace penstock::penctl {
namespace {

class Scan : public Command {
  Usage usage() override {
    std::vector<Flag> flags{
        {"--schema", "TYPE", &schema_, "The events' schema, such as itch50", true}};
    query_.add_flags(flags);
    flags.push_back({"--count", "", &count_, "Print only how many events pass", false, {"--json"}});
    flags.push_back({"--out",
                     "FILE",
                     &out_,
                     "Write them as a length-prefixed file; - is standard output",
                     false,
                     {"--json", "--count"}});
    recording_.add_flags(flags);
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
    TRY_ASSIGN(matcher::Rule rule, compile_query(schema));
    TRY_ASSIGN(auto file, recording_.open(schema, plant::Framing::kMoldUdp64));
    TRY_ASSIGN(const auto output, open_output(schema, context.json || query_.json));

    LocalChannel channel{schema,
                         recording_.consumer_settings(file),
                         {.rule = std::move(rule),
                          .follows = !query_.follow.empty(),
                          .max_events = query_.limit.value_or(kUnlimited),
                          .output = output.get()}};
    const bool events_fill_terminal = !count_ && !out_ && isatty(STDOUT_FILENO) != 0;
    TRY(consume(file, channel, !events_fill_terminal));
    channel.tell_totals();
    if (out_) notify(fmt::format("wrote {}", counted(channel.selected(), "event")));
    if (count_) fmt::print("{}\n", channel.selected());
    return conclude(file);
  }

  [[nodiscard]] Result<matcher::Rule> compile_query(const schemas::Schema& schema) const {
    return matcher::compile(schema, query_.filter,
                            {.follow = query_.follow, .include_status = query_.include_status});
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
};

}  // namespace

void add_scan(Commands& commands) { commands.push_back(std::make_unique<Scan>()); }

}  // namespace penstock::penctl
