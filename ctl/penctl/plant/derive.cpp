// The commands that make and change derived channels.

#include <nlohmann/json.hpp>

#include "base/size.h"
#include "ctl/penctl/browse.h"
#include "ctl/penctl/commands.h"
#include "ctl/penctl/feed/code_choice.h"
#include "ctl/penctl/flags/admission_flags.h"
#include "ctl/penctl/flags/journal_flags.h"
#include "ctl/penctl/flags/spread_flags.h"
#include "ctl/penctl/output.h"
#include "plant/plant.h"

namespace penstock::penctl {
namespace {

/// Those of a derivation. What is not given is left to the daemon.
struct DerivationFlags {
  std::vector<std::string> from;
  std::optional<std::string> filter;
  CodeChoice code;
  std::optional<plant::Placement> at;
  std::optional<std::uint64_t> worker;
  std::optional<std::uint64_t> max_queue_size;

  void add_to(std::vector<Flag>& flags, bool needs_source) {
    const auto as_name = [](std::string_view text) -> Result<std::string> {
      return std::string{text};
    };
    flags.push_back({"--from", "CHANNEL", ctl::each_parsed(&from, as_name),
                     "Its source; give several of one schema to merge them", needs_source});
    flags.push_back(
        {"--filter", "EXPR", &filter, "Only the source's events that pass, before any code"});
    code.add_flags(flags);
    flags.insert(
        flags.end(),
        {{"--at", "source|appliance|consumer", parsed(&at, plant::parse_placement),
          "Where it runs: in publishers, here (the default), or in subscribers"},
         {"--worker", "N", &worker, "The worker that runs it, from 0 (default: its source's)"},
         {"--max-queue-size", "SIZE", parsed(&max_queue_size, parse_size),
          fmt::format("The most that may wait from each source (default: {})",
                      format_size(plant::kQueueSizes.usual))}});
  }

  [[nodiscard]] Result<Json> to_json() const {
    Json body = Json::object();
    if (!from.empty()) body["from"] = from;
    if (filter) body["filter"] = *filter;
    if (at) body["at"] = to_string(*at);
    if (worker) body["worker"] = *worker;
    if (max_queue_size) body["max_queue_size"] = *max_queue_size;
    TRY_ASSIGN(const plant::Code loaded, code.load());
    if (code.file) body["code"] = {{"name", loaded.name}, {"text", loaded.text}};
    if (!loaded.parameters.empty()) body["code"]["parameters"] = loaded.parameters;
    if (code.max_steps) body["code"]["max_steps"] = *code.max_steps;
    if (code.max_state) body["code"]["max_state"] = *code.max_state;
    return body;
  }
};

Result<> patch_channel(const Context& context, const std::string& name, const Json& patch) {
  TRY_ASSIGN(const auto api, context.api());
  return api.patch(kChannels.path_of(name), patch).map(print_warnings);
}

class Derive : public Command {
  Usage usage() override {
    std::vector<Flag> flags{name_argument(name_, "A name for the new channel")};
    derivation_.add_to(flags, true);
    flags.insert(
        flags.end(),
        {{"--schema", "TYPE", &schema_,
          "The type of the code's output; without one, the code is a filter"},
         {"--framing", "native|moldudp64|iextp", parsed(&framing_, plant::parse_framing),
          "The default for its streams (default: its sources', or its output's)"},
         {"--via", "PORTNAME", &via_, "The port for its leases (default: its first source's)"}});
    add_spread_flags(flags, spread_, true);
    journal_.add_to(flags);
    return {.words = "derive",
            .summary = "Make a channel of others, by a filter, by code, or by merging them",
            .flags = std::move(flags),
            .examples = {"penctl derive blocks --from nasdaq --filter 'shares >= 10000'",
                         "penctl derive bars --from iex --code bars.tc --schema Bar",
                         "penctl derive all --from east --from west"}};
  }

  Result<> run(const Context& context) override {
    if (derivation_.code.has_options() && !derivation_.code.file) {
      return fail("--param, --max-steps and --max-state are for --code");
    }
    if (schema_ && schema_->empty()) return fail("the schema's name is empty");
    Json body{{"name", name_}};
    TRY_ASSIGN(body["derived"], derivation_.to_json());
    if (schema_) body["schema"] = *schema_;
    if (framing_) body["framing"] = to_string(*framing_);
    if (via_) body["via"] = *via_;
    body.update(spread_);
    journal_.fill_in(body);
    TRY_ASSIGN(const auto api, context.api());
    return api.post(kChannels.path(), body).map(print_warnings);
  }

  std::string name_;
  DerivationFlags derivation_;
  std::optional<std::string> schema_;
  std::optional<plant::Framing> framing_;
  std::optional<std::string> via_;
  Json spread_ = Json::object();
  JournalFlags journal_;
};

class SetChannel : public Command {
  Usage usage() override {
    std::vector<Flag> flags{name_argument(name_, "The channel")};
    derivation_.add_to(flags, false);
    flags.push_back({"--no-code",
                     "",
                     &drops_code_,
                     "Remove the code of a filter",
                     false,
                     {"--code", "--param", "--max-steps", "--max-state"}});
    add_admission_flags(flags, settings_);
    add_retention_flags(flags, settings_);
    add_spread_flags(flags, settings_, false);
    return {
        .words = "channel set",
        .summary = "Change a running channel's derivation, retention or homes, or whom it admits",
        .flags = std::move(flags),
        .examples = {"penctl channel set outliers --param low=74.25",
                     "penctl channel set bars --code bars.tc --worker 1",
                     "penctl channel set all --from east --from north"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(Json patch, derivation_.to_json());
    if (drops_code_) patch["code"] = nullptr;
    patch.update(settings_);
    if (patch.empty()) return fail("there is nothing to change; see penctl channel set --help");
    return patch_channel(context, name_, patch);
  }

  std::string name_;
  DerivationFlags derivation_;
  bool drops_code_ = false;
  Json settings_ = Json::object();
};

class PauseChannel : public Command {
 public:
  explicit PauseChannel(bool pauses) : pauses_{pauses} {}

 private:
  Usage usage() override {
    const std::string words = pauses_ ? "channel pause" : "channel resume";
    return {.words = words,
            .summary = pauses_ ? "Have a derived channel queue its sources' events"
                               : "Have it pass on what it has queued, and go on",
            .flags = {name_argument(name_, "The derived channel")},
            .examples = {fmt::format("penctl {} bars", words)}};
  }

  Result<> run(const Context& context) override {
    return patch_channel(context, name_, {{"paused", pauses_}});
  }

  bool pauses_;
  std::string name_;
};

}  // namespace

void add_derive_commands(Commands& commands) {
  commands.push_back(std::make_unique<Derive>());
  commands.push_back(std::make_unique<SetChannel>());
  commands.push_back(std::make_unique<PauseChannel>(true));
  commands.push_back(std::make_unique<PauseChannel>(false));
}

}  // namespace penstock::penctl
