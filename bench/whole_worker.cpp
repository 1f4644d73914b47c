// One worker from receive to transmit, against the plain baseline doing the same job.

#include <benchmark/benchmark.h>

#include "bench/plain_worker.h"
#include "bench/player.h"
#include "tests/support/ring_appliance.h"

namespace penstock::bench {
namespace {

// A million events: too many for a branch predictor to learn.
constexpr std::size_t kPackets = 30'000;

void whole_worker(benchmark::State& state) {
  const Quotes quotes = make_quotes(static_cast<std::size_t>(state.range(0)), kPackets);
  support::RingAppliance appliance;
  must(appliance.updater.apply(plant_for(quotes)));
  PlainWorker plain_worker{quotes};
  Player penstock{appliance.peer(), [&](Instant now) { appliance.site.workers[0]->poll(now); }};
  Player plain{plain_worker.peer(), [&](Instant now) { plain_worker.poll(now); }};

  Player::Output output;
  Player::Output plain_output;
  penstock.play(quotes.packets, &output);
  plain.play(quotes.packets, &plain_output);
  if (output != plain_output || output.empty()) return state.SkipWithError("the outputs differ");
  double deliveries = 0;
  for (const auto& [to, events] : output) deliveries += static_cast<double>(events.size());

  // They take turns, so that a noisy machine slows both alike.
  double ours = 0;
  double theirs = 0;
  for ([[maybe_unused]] const auto turn : state) {
    const Player::Cost cost = penstock.play(quotes.packets);
    if (cost.bytes_allocated != 0) return state.SkipWithError("the worker used the heap");
    state.SetIterationTime(std::chrono::duration<double>{cost.time}.count());
    ours += static_cast<double>(cost.time.count());
    theirs += static_cast<double>(plain.play(quotes.packets).time.count());
  }
  const auto events = static_cast<double>(quotes.events);
  const double played = events * static_cast<double>(state.iterations());
  state.counters = {{"ns_an_event", ours / played},
                    {"baseline_ns", theirs / played},
                    {"times_baseline", theirs / ours},
                    {"deliveries_an_event", deliveries / events}};
}

BENCHMARK(whole_worker)
    ->ArgName("subscriptions")
    ->Arg(1'000)
    ->Arg(100'000)
    ->Arg(1'000'000)
    ->Iterations(10)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace penstock::bench
