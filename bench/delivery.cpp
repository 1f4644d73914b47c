// What reliable delivery costs the whole worker: its history, and subscribers that misbehave.

#include <algorithm>
#include <array>

#include "bench/contender.h"
#include "bench/duel.h"
#include "bench/quotes.h"
#include "wire/moldudp64.h"

namespace penstock::bench {
namespace {

constexpr std::size_t kFeedPackets = 30'000;
constexpr int kTurns = 21;

plant::StreamReport stream_to(Endpoint to, Contender& contender) {
  const plant::Report report = contender.appliance.updater.report();
  return *std::ranges::find(report.streams, to, &plant::StreamReport::to);
}

Duel take_turns(benchmark::State& state, const Quotes& quotes, Player& one, Player& other) {
  return duel(state, lap(state, one, quotes.packets, quotes.events),
              lap(state, other, quotes.packets, quotes.events));
}

void history(benchmark::State& state) {
  const Quotes quotes = make_quotes(static_cast<std::size_t>(state.range(0)), kFeedPackets);
  config::Config forgetful = support::ring_config();
  forgetful.dataplane.history = 0;
  RingContender with{support::ring_config(), plant_for(quotes)};
  RingContender without{forgetful, plant_for(quotes)};
  if (output_of(with.player, quotes.packets) != output_of(without.player, quotes.packets)) {
    return state.SkipWithError("the outputs differ");
  }
  // So that the laps reuse the history's memory, as all but the first of a day do.
  for (int i = 0; i < 8; ++i) with.player.play(quotes.packets);

  const auto [ours, bare, ratio] = take_turns(state, quotes, with.player, without.player);
  state.counters = {
      {"ns_an_event", ours}, {"without_history", bare}, {"cost_percent", 100 * (ratio - 1)}};
}

nic::Frame request_for_a_full_packet(const plant::StreamReport& stream) {
  constexpr Endpoint kAsker{{0xC0000220}, 9000};  // 192.0.2.32
  wire::SessionName name{};
  std::ranges::copy(stream.session, name.begin());
  std::array<std::byte, wire::moldudp64::kHeaderSize> request{};
  wire::moldudp64::write_header(request.data(), name, wire::kFirstSequence, 1000);
  return nic::make_udp_frame(kAsker, stream.recovery.value(), request);
}

/// Of the hundred desks, one can be sent next to nothing, so that its queue is always full. Another
/// sends a request for every packet of the feed.
void bad_neighbours(benchmark::State& state) {
  constexpr Endpoint kStalled = support::desk(0);
  constexpr Endpoint kFlooder = support::desk(1);

  const Quotes quotes = make_quotes(100'000, kFeedPackets);
  plant::Change change = plant_for(quotes);
  RingContender calm{support::ring_config(), change};
  for (plant::Subscription& each : change.put_subscriptions) {
    if (each.to == kStalled) each.options.flow = {.rate = 1, .max_queue = 100};
  }
  RingContender troubled{support::ring_config(), change};
  calm.player.play(quotes.packets);
  troubled.player.play(quotes.packets);
  troubled.player.follow_each_packet_with(request_for_a_full_packet(stream_to(kFlooder, troubled)));

  Player::Output output = output_of(troubled.player, quotes.packets);
  Player::Output expected = output_of(calm.player, quotes.packets);
  std::erase_if(output, [](const auto& each) { return !each.first.address.is_multicast(); });
  output.erase(kStalled);
  expected.erase(kStalled);
  if (output != expected) return state.SkipWithError("the other desks' streams differ");

  const auto [ours, undisturbed, ratio] = take_turns(state, quotes, troubled.player, calm.player);
  if (value_of(stream_to(kStalled, troubled).counters, "dropped") == 0 ||
      value_of(stream_to(kFlooder, troubled).counters, "repairs") == 0) {
    return state.SkipWithError("nobody misbehaved");
  }
  const double seconds_in_lap = ours * static_cast<double>(quotes.events) / 1e9;
  state.counters = {{"ns_an_event", ours},
                    {"undisturbed", undisturbed},
                    {"rate_percent", 100 / ratio},
                    {"requests_a_second", kFeedPackets / seconds_in_lap}};
}

BENCHMARK(history)
    ->ArgName("subscriptions")
    ->Arg(100'000)
    ->Arg(1'000'000)
    ->Iterations(kTurns)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(bad_neighbours)->Iterations(kTurns)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace penstock::bench
