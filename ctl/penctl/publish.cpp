#include "client/publisher.h"
#include "ctl/penctl/commands.h"
#include "ctl/penctl/feed/json_file.h"
#include "ctl/penctl/feed/schema_source.h"
#include "ctl/penctl/notice.h"

namespace penstock::penctl {
namespace {

using wire::capture::Input;

/// Returns how many events the appliance has: all those that the file gave.
Result<std::uint64_t> send(JsonFile& file, client::Publisher& publisher) {
  ProgressBar bar;
  std::uint64_t sent = 0;
  client::Outcome<> outcome;
  while (const std::optional<Bytes> event = file.next()) {
    outcome = publisher.publish_event(*event);
    if (!outcome) break;
    ++sent;
    // A pipe may stay open for ever, and may be somebody typing.
    if (file.progress().total) bar.update(file.progress().done, file.progress().total);
  }
  if (outcome) outcome = publisher.flush();
  if (outcome) return sent;
  return fail("{}\n{} had been sent, and some may not have arrived", outcome.error().message,
              counted(sent, "event"));
}

class Publish : public Command {
  Usage usage() override {
    return {.words = "publish",
            .summary = "Send JSON Lines to a native channel",
            .flags = {{"CHANNEL", "", &channel_, "The channel", true},
                      {"FILE", "", &path_,
                       "An object on each line, plain or compressed (default: standard input)"},
                      {"--schema", "TYPE", &schema_,
                       "The events' type, such as a derived one (default: the channel's)"},
                      {"--durable", "", &is_durable_,
                       "Succeed only once every event is on the journal's disk"}},
            .examples = {"penctl publish quotes quotes.jsonl",
                         "penctl tail quotes --json | penctl publish copy"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const client::ApiClient api, context.api());
    TRY_ASSIGN(const schemas::SchemaPtr schema,
               schema_ ? fetch_schema(api, *schema_) : fetch_channel_schema(api, channel_));
    TRY_ASSIGN(auto publisher, client::Publisher::open(client::Appliance{api}, channel_,
                                                       schema->format, is_durable_));
    TRY_ASSIGN(auto input, Input::open(path_, Input::Terminal::kAllowed));

    JsonFile file{std::move(input), {schema->format, conventions_of(*schema)}};
    TRY_ASSIGN(const std::uint64_t published, send(file, publisher));
    if (file.verdict()) return {};
    return fail("{}\npublished {} before that, and none after", file.verdict().error().message,
                counted(published, "event"));
  }

  std::string channel_;
  std::string path_ = "-";
  std::optional<std::string> schema_;
  bool is_durable_ = false;
};

}  // namespace

void add_publish(Commands& commands) { commands.push_back(std::make_unique<Publish>()); }

}  // namespace penstock::penctl
