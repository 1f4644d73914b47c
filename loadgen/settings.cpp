#include "loadgen/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "config/config.h"
#include "loadgen/workload/market.h"
#include "loadgen/workload/tape.h"
#include "wire/moldudp64.h"

namespace penstock::loadgen {
namespace {

constexpr std::uint64_t kLargestMtu = 9216;
constexpr std::size_t kMaxSweptValues = 64;
constexpr std::uint64_t kQuoteSubscriptions = 100'000;
// Each takes all of a symbol's events, where one to quotes takes 1 or 2%.
constexpr std::uint64_t kCaptureSubscriptions = 100;

constexpr auto kKnobs = std::to_array<Knob>({
    {"events-per-packet", &Settings::events_per_packet, 1, 1000,
     "Events in each packet of the feed (default: full)", "full"},
    {"event-size", &Settings::event_size, Quote::kSize, kLargestMtu,
     "Pad events to this many bytes, within the MTU"},
    {"subscriptions", &Settings::subscriptions, 1, 1'000'000,
     "How many subscriptions (default 100k, or 100 with --capture)"},
    {"streams", &Settings::streams, 1, 10'000, "The streams that they are dealt to (default 100)"},
    {"fan-out", &Settings::fan_out, 1, 1000, "Instead, this many streams each get every event"},
    {"workers", &Settings::workers, 1, config::kMaxWorkers,
     "The workers that share the channel (default 1)"},
    {"seed", &Settings::seed, 0, UINT32_MAX, "Of the quotes and the subscriptions (default 1)"},
    {"rate", &Settings::rate, 1, 1'000'000'000,
     "Events a second for one trial (default: search for the highest with no loss)"},
    {"burst", &Settings::burst, 1, 65'536,
     "Send this many packets back to back, at the same mean rate (default 1)"},
    {"tries", &Settings::tries, 1, 10, "The trials that the search gives a rate (default 2)"},
    {"mtu", &Settings::mtu, 576, kLargestMtu, "Of the private appliance's link (default 1500)"},
    {"feed-port", &Settings::feed_port, 1, UINT16_MAX,
     "The appliance's UDP port for the feed (default 19999)"},
    {"stream-port", &Settings::stream_port, 1, UINT16_MAX,
     "Our UDP port for the first stream; the others follow (default 20000)"},
});

Result<> check_packing(const Settings& settings) {
  const std::size_t payload = max_payload_of(settings);
  if (settings.event_size > Tape::max_event_size(payload)) {
    return fail("--event-size {} does not fit an MTU of {}, which has room for {}",
                settings.event_size, settings.mtu, Tape::max_event_size(payload));
  }
  const std::size_t size = std::max<std::size_t>(settings.event_size, Quote::kSize);
  const std::size_t fitting = (payload - wire::moldudp64::kHeaderSize) / (wire::kLengthSize + size);
  if (settings.capture.empty() && settings.events_per_packet > fitting) {
    return fail("--events-per-packet {} does not fit an MTU of {}, which has room for {}",
                settings.events_per_packet, settings.mtu, fitting);
  }
  return {};
}

}  // namespace

Result<> Knob::set(Settings& settings, std::string_view text) const {
  if (!word_for_zero.empty() && text == word_for_zero) {
    settings.*value = 0;
    return {};
  }
  const std::uint64_t unit = text.ends_with('k') ? 1000 : text.ends_with('M') ? 1'000'000 : 1;
  const char* last = text.data() + text.size() - (unit == 1 ? 0 : 1);
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), last, count);
  if (error != std::errc{} || end != last || count > most / unit || count * unit < least) {
    return fail("'{}' is not a count from {} to {}{}{}", text, least, most,
                word_for_zero.empty() ? "" : ", or ", word_for_zero);
  }
  settings.*value = count * unit;
  return {};
}

std::span<const Knob> knobs() { return kKnobs; }

Result<Sweep> parse_sweep(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) return fail("'{}' is not NAME=V1,V2,...", text);
  const auto* knob = std::ranges::find(kKnobs, text.substr(0, equals), &Knob::name);
  if (knob == kKnobs.end()) {
    std::vector<std::string_view> names(kKnobs.size());
    std::ranges::transform(kKnobs, names.begin(), &Knob::name);
    return fail("cannot sweep '{}'; the choices are {}", text.substr(0, equals),
                fmt::join(names, ", "));
  }
  Sweep sweep{knob};
  for (std::size_t start = equals + 1; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    Settings scratch;
    TRY(knob->set(scratch, sweep.values.emplace_back(text.substr(start, end - start))));
    start = end + 1;
  }
  if (sweep.values.size() > kMaxSweptValues) {
    return fail("a sweep has at most {} values", kMaxSweptValues);
  }
  return sweep;
}

Result<Settings> settle(Settings settings) {
  if (settings.fan_out == 0) {
    const std::uint64_t usual =
        settings.capture.empty() ? kQuoteSubscriptions : kCaptureSubscriptions;
    if (settings.subscriptions == 0) settings.subscriptions = usual;
    if (settings.streams == 0) settings.streams = kStreams;
  } else if (settings.subscriptions != 0 || settings.streams != 0 || settings.is_crowded) {
    return fail(
        "--fan-out sends every event to each of its streams, so it takes no "
        "--subscriptions, --streams or --crowded");
  }
  const std::uint64_t streams = std::max(settings.streams, settings.fan_out);
  if (settings.stream_port + streams - 1 > UINT16_MAX) {
    return fail("--stream-port {} leaves too few UDP ports for {} streams", settings.stream_port,
                streams);
  }
  TRY(check_packing(settings));
  return settings;
}

std::size_t max_payload_of(const Settings& settings) { return settings.mtu - kIpAndUdpHeaders; }

}  // namespace penstock::loadgen
