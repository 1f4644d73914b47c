#include <unistd.h>

#include <filesystem>

#include "ctl/penctl/commands.h"
#include "ctl/penctl/csv/table.h"
#include "ctl/penctl/feed/local/local_channel.h"
#include "ctl/penctl/feed/local/local_subscriptions.h"
#include "ctl/penctl/feed/query.h"
#include "ctl/penctl/feed/recording.h"
#include "ctl/penctl/feed/schema_source.h"
#include "ctl/penctl/notice.h"

namespace penstock::penctl {
namespace {

void print_counts(const LocalSubscriptions& subscriptions, const LocalChannel& channel) {
  fmt::print("name,count\n");
  for (matcher::TargetId i = 0; i < static_cast<matcher::TargetId>(subscriptions.size()); ++i) {
    const std::string& name = subscriptions.name(i);
    fmt::print("{}", csv::row_of(std::array{csv::looks_like_formula(name) ? "'" + name : name,
                                            std::to_string(channel.selected_for(i))}));
  }
}

void warn_of_limits(const matcher::Selection& selection) {
  for (const auto& [name, value] : selection.readings()) {
    if (name != "unremembered" || value == 0) continue;
    notify(fmt::format("warning: there was no room to remember the key, order or window of {}",
                       counted(value, "event")));
  }
}

class Scan : public Command {
  Usage usage() override {
    std::vector<Flag> flags{
        {"--schema", "TYPE", &schema_.name, "The events' schema, such as itch50", true}};
    schema_.add_flags(flags);
    flags.push_back({"--subs", "FILE", &subs_,
                     "Many filters at once, as CSV with the columns name and filter"});
    query_.add_flags(flags, {"--subs"});
    code_.add_flags(flags);
    flags.push_back({"--output-schema", "TYPE", &output_schema_,
                     "The type of the code's output, built in or of the same --idl"});
    flags.push_back({"--count",
                     "",
                     &count_,
                     "Print only how many events pass, or with --subs how many pass each",
                     false,
                     {"--json"}});
    flags.push_back({"--out",
                     "FILE",
                     &out_,
                     "Write them length-prefixed if they are a feed's, or else as JSON Lines; - is "
                     "standard output",
                     false,
                     {"--json", "--count"}});
    recording_.add_flags(flags);
    return {.words = "scan",
            .summary = "Filter a file of events as a channel would; needs no appliance",
            .flags = std::move(flags),
            .examples = {"penctl scan day.pcap.gz --schema itch50 --filter 'shares >= 10000'",
                         ("penctl scan day.itch --schema itch50 --filter 'stock == \"AAPL\"' "
                          "--follow order --out aapl.itch"),
                         "penctl scan day.itch --schema itch50 --subs desks.csv --count",
                         "penctl scan books.jsonl --idl md.idl --schema md::Book --count",
                         ("penctl scan tops.pcap --schema iex_tops --code bars.tc --idl types.idl "
                          "--output-schema Bar")}};
  }

  Result<> run(const Context& context) override {
    TRY(check_code_flags());
    TRY_ASSIGN(const auto types, schema_.load_with(output_schema_));
    const auto& [schema, made] = types;
    std::unique_ptr<LocalTransform> transform;
    if (code_.file) {
      TRY_ASSIGN(transform, LocalTransform::make(code_, schema, made));
    }
    TRY_ASSIGN(const LocalSubscriptions subscriptions,
               subs_ ? LocalSubscriptions::read(*subs_, query_) : LocalSubscriptions{query_});
    TRY_ASSIGN(const auto selection, subscriptions.select(*schema));
    TRY(recording_.open(*schema, feed_framing_of(*schema)));
    TRY_ASSIGN(std::optional<EventOutput> output, open_output(made ? *made : *schema, context));

    LocalChannel channel{*schema,
                         *selection,
                         recording_.sequencing(),
                         {.targets = subscriptions.size(),
                          .max_events = query_.max_events(),
                          .output = output ? &*output : nullptr,
                          .transform = transform.get()}};
    const bool events_fill_terminal = !count_ && !out_ && isatty(STDOUT_FILENO) != 0;
    TRY(recording_.play(channel, !events_fill_terminal));
    channel.tell_totals();
    if (transform) transform->tell_faults();
    if (out_) notify(fmt::format("wrote {}", counted(channel.selected(), "event")));
    if (count_ && subs_) print_counts(subscriptions, channel);
    if (count_ && !subs_) fmt::print("{}\n", channel.selected());
    warn_of_limits(*selection);
    return recording_.conclude();
  }

  [[nodiscard]] Result<> check_code_flags() const {
    if (code_.file && subs_) return fail("--code runs after one --filter, and not with --subs");
    if (code_.file || !(code_.has_options() || output_schema_)) return {};
    return fail("--output-schema, --param, --max-steps and --max-state are for --code");
  }

  [[nodiscard]] Result<std::optional<EventOutput>> open_output(const schemas::Schema& schema,
                                                               const Context& context) const {
    using Form = EventOutput::Form;
    if (count_) return std::nullopt;
    const std::string path = out_.value_or("-");
    if (std::error_code ignored;
        recording_.is_same_file(path) ||
        std::filesystem::equivalent(path, schema_.file.value_or(""), ignored) ||
        std::filesystem::equivalent(path, code_.file.value_or(""), ignored) ||
        std::filesystem::equivalent(path, subs_.value_or(""), ignored)) {
      return fail("the output is a file being read; name another");
    }
    if (!out_) return EventOutput::open(path, query_.form(context.json), schema);
    const bool is_feed =
        recording_.feed() != nullptr && (!output_schema_ || feed_framing_of(schema));
    return EventOutput::open(path, is_feed ? Form::kLengthPrefixed : Form::kJson, schema);
  }

  Recording recording_;
  SchemaChoice schema_;
  Query query_;
  CodeChoice code_;
  std::optional<std::string> output_schema_;
  std::optional<std::string> subs_;
  bool count_ = false;
  std::optional<std::string> out_;
};

}  // namespace

void add_scan(Commands& commands) { commands.push_back(std::make_unique<Scan>()); }

}  // namespace penstock::penctl
