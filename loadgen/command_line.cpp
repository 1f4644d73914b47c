#include "loadgen/command_line.h"

#include "base/number.h"

namespace penstock::loadgen {
namespace {

Result<Duration> parse_trial_duration(std::string_view text) {
  TRY_ASSIGN(const Duration duration, parse_duration(text));
  if (duration >= std::chrono::milliseconds{10} && duration <= std::chrono::hours{24})
    return duration;
  return fail("'{}' is not from 10ms to 24h", text);
}

Result<double> parse_resolution(std::string_view text) {
  const std::string_view digits = text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0));
  const double percent = number_in<double>(digits).value_or(0);
  if (percent >= 0.1 && percent <= 50) return percent / 100;
  return fail("'{}' is not a percentage from 0.1 to 50", text);
}

// An empty one, as from a variable that is not set, would pass for a flag that was not given.
Result<std::string> parse_name(std::string_view text) {
  if (text.empty()) return fail("it is empty");
  return std::string{text};
}

}  // namespace

ctl::Usage usage_of(Options& options) {
  Settings& settings = options.settings;
  std::vector<ctl::Flag> flags{
      {"--socket", "ADDRESS", ctl::parsed(&settings.appliance, parse_name),
       "A running penstockd's ctl.sock, or HOST:PORT with PENSTOCK_TOKEN set (default: start a "
       "private one on memif)"},
      {"--via", "PORTNAME", &settings.via, "The appliance's port to use (default: its first)"},
      {"--config", "FILE.toml", &options.config,
       "Our own port, in the appliance's format (default: kernel sockets at 127.0.0.1)"},
      {"--capture", "FILE", ctl::parsed(&settings.capture, parse_name),
       "Loop the start of this recording (default: seeded quotes)"},
      {"--schema", "NAME", &settings.schema, "The built-in schema of the capture (default itch50)"},
      {"--crowded", "", &settings.is_crowded, "Crowd the subscriptions on the busiest symbols"}};
  for (const Knob& knob : knobs()) {
    const auto set = [&knob, &settings](std::string_view text) { return knob.set(settings, text); };
    flags.push_back({fmt::format("--{}", knob.name),
                     knob.word_for_zero.empty() ? "N" : fmt::format("N|{}", knob.word_for_zero),
                     ctl::Reader{set},
                     fmt::format("{}; {} to {}", knob.help, knob.least, knob.most)});
    if (knob.value == &Settings::mtu) flags.back().excludes = {"--socket"};
  }
  flags.insert(
      flags.end(),
      {{"--duration", "DURATION", ctl::parsed(&settings.duration, parse_trial_duration),
        "Of each trial (default 1s); 10ms to 24h"},
       {"--resolution", "PERCENT", ctl::parsed(&settings.resolution, parse_resolution),
        "At which the search ends (default 2); 0.1 to 50"},
       {"--sweep", "NAME=V1,V2,...", ctl::parsed(&options.sweep, parse_sweep),
        "Repeat the run for each value of a flag that takes N"},
       {"--json", "FILE", &options.json, "Write the results as JSON; - is standard output"},
       {"--html", "FILE", &options.html, "Write the results as a page with plots"}});
  return {.words = "penstock-load",
          .summary = "Load an appliance, check all that it sends, and find its rate and latency",
          .flags = std::move(flags),
          .examples = {"penstock-load --html load.html",
                       "penstock-load --rate 5M --burst 64 --duration 10s",
                       "penstock-load --sweep subscriptions=1,1k,100k --json -",
                       "penstock-load --config nic.toml --socket 10.1.0.1:7400 --via feed"}};
}

Result<std::vector<Settings>> plan_runs(const Options& options, unsigned mtu) {
  Settings given = options.settings;
  const Knob* swept = options.sweep.knob;
  if (given.appliance.empty()) {
    if (options.config || !given.via.empty()) return fail("--config and --via need --socket");
  } else {
    if (swept != nullptr && swept->value == &Settings::mtu) {
      return fail("with --socket, the MTU is that of --config, and cannot be swept");
    }
    given.mtu = mtu;
  }
  if (given.capture.empty() && given.schema != Settings{}.schema) {
    return fail("--schema needs --capture");
  }
  if (options.html == "-" && options.json == "-") {
    return fail("--json and --html cannot both go to standard output");
  }
  std::vector<Settings> runs(swept != nullptr ? options.sweep.values.size() : 1, given);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (swept != nullptr) TRY(swept->set(runs[i], options.sweep.values[i]));
    TRY_ASSIGN(runs[i], settle(runs[i]));
  }
  return runs;
}

}  // namespace penstock::loadgen
