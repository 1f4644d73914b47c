#include "base/file_descriptor.h"
#include "base/size.h"
#include "client/files/attributes.h"
#include "client/files/receiver.h"
#include "client/files/sender.h"
#include "ctl/penctl/commands.h"
#include "ctl/penctl/notice.h"
#include "ctl/penctl/output.h"
#include "ctl/penctl/stop.h"
#include "ctl/printable.h"

namespace penstock::penctl {
namespace {

namespace files = client::files;

constexpr Duration kRedrawEvery = std::chrono::milliseconds{100};

Flag attribute_flag(std::string& attributes, std::string help) {
  const auto add = [&attributes](std::string_view text) -> Result<> {
    if (text.empty() || text.find(';') != std::string_view::npos)
      return fail("an attribute is KEY=VALUE, with no semicolon");
    attributes += fmt::format("{}{}", attributes.empty() ? "" : ";", text);
    return {};
  };
  return {"--attr", "KEY=VALUE", ctl::Reader{add, true}, std::move(help)};
}

Flag upload_rate_flag(std::uint64_t& rate) {
  return {"--upload-rate", "SIZE", parsed(&rate, parse_size),
          "The most to upload in a second, such as 20MiB (default: no limit)"};
}

Flag own_address_flag(Ipv4& address) {
  return {"--address", "ADDR", parsed(&address, parse_ipv4),
          "Where peers reach this host (default: its address on the route to the appliance)"};
}

class Send : public Command {
  Usage usage() override {
    return {.words = "send",
            .summary = "Give a file to all who subscribe to it",
            .flags = {{"CHANNEL", "", &settings_.channel, "A channel of the schema 'file'", true},
                      {"FILE", "", &settings_.path, "The file", true},
                      {"--name", "NAME", &settings_.name,
                       "What receivers call it (default: its own name)"},
                      attribute_flag(settings_.attributes,
                                     "Something for filters to go by; may be repeated"),
                      {"--receivers", "N", &receivers_, "Fail unless so many get it (default: 1)"},
                      {"--wait", "DURATION", parsed(&settings_.wait, parse_duration),
                       "How long receivers have to come, or to come back (default: 10s)"},
                      {"--leave-early", "", &settings_.leaves_early,
                       "End as soon as the receivers can finish among themselves"},
                      {"--multicast", "GROUP:PORT", parsed(&settings_.multicast, parse_endpoint),
                       "Send each block once to this group, if most receivers can hear it"},
                      upload_rate_flag(settings_.upload_rate),
                      own_address_flag(settings_.address)},
            .examples = {"penctl send reference symbols.csv --attr region=us --receivers 8"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const client::ApiClient api, context.api());
    settings_.receivers = receivers_.value_or(1);
    TRY_ASSIGN(auto sender, files::Sender::open(client::Appliance{api}, settings_));
    stop_on_signals();
    TRY(watch(sender));
    TRY_ASSIGN(const files::Sender::Progress last, sender.progress());
    if (context.json) {
      print_json({{"size", last.size},
                  {"uploaded", last.uploaded},
                  {"stored", last.stored},
                  {"fetching", last.fetching}});
      return {};
    }
    const double copies = static_cast<double>(last.uploaded) / static_cast<double>(last.size);
    fmt::print("sent to {}{}{}\n", counted(last.stored + last.fetching, "receiver"),
               last.fetching != 0
                   ? fmt::format(" ({} still fetching from the others)", last.fetching)
                   : "",
               last.size >= 1 << 20 ? fmt::format(", with {:.2f} copies uploaded", copies) : "");
    return {};
  }

  static Result<> watch(files::Sender& sender) {
    std::optional<ProgressBar> bar{"reading"};
    for (bool is_reading = true; !stop_requested();) {
      TRY_ASSIGN(const bool has_ended, sender.wait(kRedrawEvery));
      if (has_ended) return {};
      TRY_ASSIGN(const files::Sender::Progress progress, sender.progress());
      if (std::exchange(is_reading, progress.is_reading) != progress.is_reading)
        bar.emplace("sending");
      bar->update(progress.done, progress.size);
    }
    return fail("interrupted; the receivers keep what they have, for when it is sent again");
  }

  files::Sender::Settings settings_;
  std::optional<std::uint64_t> receivers_;
};

class Receive : public Command {
  Usage usage() override {
    return {
        .words = "receive",
        .summary = "Fetch the files that are sent on a channel",
        .flags = {{"CHANNEL", "", &settings_.channel, "A channel of the schema 'file'", true},
                  {"--into", "DIR", &settings_.folder,
                   "The folder to put them in. A file replaces one of its name", true},
                  {"--filter", "EXPR", &settings_.filter, "On a file's name, size and attributes"},
                  attribute_flag(settings_.attributes,
                                 "Only files that have this; may be repeated"),
                  {"--limit", "N", &settings_.limit, "Stop after so many files"},
                  {"--linger", "DURATION", parsed(&linger_, parse_duration),
                   "After those, the longest to go on helping other receivers (default: 1m)"},
                  upload_rate_flag(settings_.upload_rate),
                  own_address_flag(settings_.address)},
        .examples = {"penctl receive reference --into /srv/reference --attr region=us",
                     "penctl receive reference --into . --filter 'name like \"%.csv\"' --limit 1"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const client::ApiClient api, context.api());
    TRY_ASSIGN(auto receiver, files::Receiver::open(client::Appliance{api}, settings_));
    stop_on_signals();
    notify(fmt::format("waiting for files on {}", settings_.channel));
    Result<> taken = take_files(receiver, context.json);
    const Instant end = Clock::now() + linger_;
    while (!stop_requested() && Clock::now() < end && !receiver.linger(kRedrawEvery).value_or(true))
      continue;
    return taken;
  }

  Result<> take_files(files::Receiver& receiver, bool as_json) const {
    std::optional<ProgressBar> bar;
    for (std::uint64_t count = 0; count < settings_.limit.value_or(UINT64_MAX);) {
      if (stop_requested()) {
        if (!settings_.limit) break;
        return fail("interrupted after {} of {}", count, counted(*settings_.limit, "file"));
      }
      const auto next = receiver.next(kRedrawEvery);
      TRY_ASSIGN(const files::Backlog backlog, receiver.backlog());
      if (!next || *next || backlog.files == 0) bar.reset();
      if (!next && next.error().is_refusal) return Failure{next.error()};
      if (!next) {
        notify("warning: " + next.error().message);
      } else if (*next) {
        ++count;
        TRY(print(**next, as_json));
      } else if (backlog.files != 0) {
        (bar ? *bar : bar.emplace(counted(backlog.files, "file")))
            .update(backlog.done, backlog.size);
      }
    }
    return {};
  }

  static Result<> print(const files::Arrival& file, bool as_json) {
    if (file.repaired_pieces != 0) {
      notify(fmt::format("warning: {}: {} came corrupt, and had to be fetched again", file.name,
                         counted(file.repaired_pieces, "piece")));
    }
    if (as_json) {
      print_json({{"name", file.name},
                  {"path", file.path},
                  {"size", file.size},
                  {"attributes", attributes_of(file)}});
    } else {
      fmt::print("{}\n", ctl::printable(file.path));
    }
    if (std::fflush(stdout) != 0) return fail("cannot write the output: {}", errno_text());
    return {};
  }

  static Json attributes_of(const files::Arrival& file) {
    Json all = Json::object();
    for (const auto& [key, value] : files::split_attributes(file.attributes))
      all[std::string{key}] = value;
    return all;
  }

  files::Receiver::Settings settings_;
  Duration linger_ = std::chrono::minutes{1};
};

}  // namespace

void add_file_commands(Commands& commands) {
  commands.push_back(std::make_unique<Send>());
  commands.push_back(std::make_unique<Receive>());
}

}  // namespace penstock::penctl
