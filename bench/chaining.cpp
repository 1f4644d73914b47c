// One worker sending runs of one size to 16 streams, by chaining and by copying.

#include <benchmark/benchmark.h>

#include "bench/player.h"
#include "tests/support/events.h"
#include "tests/support/ring_appliance.h"
#include "wire/packet.h"

namespace penstock::bench {
namespace {

constexpr std::uint32_t kFanOut = 16;
constexpr std::size_t kPacketsOfRuns = 4'096;

class FanOut {
 public:
  FanOut(unsigned mtu, std::size_t chain_above) : appliance_{configured(mtu, chain_above)} {
    plant::Change change{.add_channels = {support::itch_channel()}};
    for (std::uint32_t desk = 0; desk < kFanOut; ++desk) {
      change.put_subscriptions.push_back({.name = std::to_string(desk),
                                          .channel = change.add_channels.front().name,
                                          .to = support::desk(desk)});
    }
    must(appliance_.updater.apply(change));
  }

  Player& player() { return player_; }

 private:
  static config::Config configured(unsigned mtu, std::size_t chain_above) {
    config::Config config = support::ring_config();
    config.ports.front().mtu = mtu;
    config.dataplane.chain_above = chain_above;
    config.dataplane.buffers = 4'096;
    return config;
  }

  support::RingAppliance appliance_;
  Player player_{appliance_.peer(), [this](Instant now) { appliance_.site.workers[0]->poll(now); }};
};

void chain_or_copy(benchmark::State& state) {
  const auto size = static_cast<std::size_t>(state.range(0));
  std::vector events = support::adds(1, 1);
  events.front().resize(size - wire::kLengthSize);
  const std::vector packets(kPacketsOfRuns, support::mold(1, events));
  const unsigned mtu = size <= 1'452 ? 1'500 : 9'000;
  FanOut chaining{mtu, 0};
  FanOut copying{mtu, mtu};

  Player::Output chained;
  Player::Output copied;
  chaining.player().play(packets, &chained);
  copying.player().play(packets, &copied);
  if (chained != copied || chained.size() != kFanOut) {
    return state.SkipWithError("the outputs differ");
  }

  double chain = 0;
  double copy = 0;
  for ([[maybe_unused]] const auto turn : state) {
    const Duration time = chaining.player().play(packets).time;
    state.SetIterationTime(std::chrono::duration<double>{time}.count());
    chain += static_cast<double>(time.count());
    copy += static_cast<double>(copying.player().play(packets).time.count());
  }
  const double runs = static_cast<double>(state.iterations()) * kPacketsOfRuns * kFanOut;
  state.counters = {
      {"chain_ns", chain / runs}, {"copy_ns", copy / runs}, {"copy_over_chain", copy / chain}};
}

BENCHMARK(chain_or_copy)
    ->ArgName("bytes")
    ->ArgsProduct({{38, 128, 256, 512, 768, 1'024, 1'452, 2'048, 4'096, 8'000}})
    ->Iterations(30)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace penstock::bench
