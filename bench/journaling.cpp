// What a journal takes, what it costs a worker, and that its size costs no time.

#include <random>

#include "bench/contender.h"
#include "bench/duel.h"
#include "bench/quotes.h"
#include "dataplane/archive/archive.h"
#include "journal/reading/locate.h"
#include "journal/reading/replay.h"
#include "tests/support/events.h"
#include "tests/support/scratch_folder.h"

namespace penstock::bench {
namespace {

using dataplane::Archive;

double seconds_for(const std::function<void()>& work) {
  const Instant start = Clock::now();
  work();
  return std::chrono::duration<double>{Clock::now() - start}.count();
}

/// A worker whose channel has a journal, which is written and read only when this says so.
struct Journaled {
  Journaled(plant::Change plant, std::size_t buffer)
      : change{with_journal(std::move(plant))}, contender{config_with(buffer), change} {}

  static plant::Change with_journal(plant::Change change) {
    change.add_channels.front().journal = {.size = std::uint64_t{8} << 30};
    return change;
  }
  [[nodiscard]] config::Config config_with(std::size_t buffer) const {
    config::Config config = support::ring_config();
    config.dataplane.journals = folder.path();
    config.dataplane.journal_buffer = buffer;
    return config;
  }

  Archive& archive() { return *contender.appliance.updater.archive_of("nasdaq"); }
  void write_out(benchmark::State& state) {
    while (archive().write(Clock::now())) continue;
    if (archive().recorder().holes() != 0) state.SkipWithError("the journal has a hole");
  }
  void grow(benchmark::State& state, std::span<const std::string> packets) {
    contender.player.play(packets);
    write_out(state);
    while (archive().read(Clock::now())) continue;
  }

  support::ScratchFolder folder;
  plant::Change change;
  RingContender contender;
};

void journal_cost(benchmark::State& state) {
  const Quotes quotes = make_quotes(state.range(0), 20'000);
  const plant::Change change = plant_for(quotes);
  Journaled kept{change, config::Dataplane{}.journal_buffer};
  RingContender alone{support::ring_config(), change};
  const auto play = lap(state, kept.contender.player, quotes.packets, quotes.events);
  const auto play_and_write = [&] {
    const double time = play();
    kept.write_out(state);
    return time;
  };
  const auto [with, without, ratio] =
      duel(state, play_and_write, lap(state, alone.player, quotes.packets, quotes.events));
  state.counters = {
      {"ns_an_event", with}, {"without_journal", without}, {"cost_percent", 100 * (ratio - 1)}};
}

/// Both are timed until their bytes are synced. Only the events' own count for the journal.
/// Each first removes what it wrote before, so that both find memory that the cache has just had.
void journal_write(benchmark::State& state) {
  const Quotes quotes = make_quotes(1, 20'000);
  constexpr int kLaps = 8;
  std::size_t bytes = 0;
  for (const std::string& packet : quotes.packets) bytes += kLaps * (packet.size() - 20);
  Journaled kept{{.add_channels = {support::itch_channel()}}, 2 * bytes};

  const auto write_journal = [&] {
    for (int i = 0; i < kLaps; ++i) kept.contender.player.play(quotes.packets);
    const auto events = journal::Series::events(kept.folder / "nasdaq");
    for (const std::uint64_t segment : events.list()) {
      if (exists(events.path_of(segment + 1))) remove(events.path_of(segment));
    }
    dataplane::Recorder& recorder = kept.archive().recorder();
    return bytes / 1e6 / seconds_for([&] {
             kept.write_out(state);
             recorder.hurry();
             while (recorder.synced.value() < recorder.position())
               kept.archive().write(Clock::now());
           });
  };
  const std::vector<std::byte> chunk(1 << 20, std::byte{1});
  const auto write_plainly = [&] {
    const journal::Path path = kept.folder / "plain";
    std::filesystem::remove(path);
    const FileDescriptor file = must(journal::open_to_append(path));
    return bytes / 1e6 / seconds_for([&] {
             for (std::size_t done = 0; done < bytes; done += chunk.size()) {
               Bytes rest = chunk;
               must(write_all(file, path, rest));
             }
             must(sync_file(file, path));
           });
  };
  const auto [ours, plain, ratio] = duel(state, write_journal, write_plainly);
  state.counters = {{"mb_a_second", ours}, {"plain", plain}, {"share_of_plain", ratio}};
}

/// Duels a journal of about 1.4 GB with one of a tenth of that, in milliseconds.
void compare_sizes(benchmark::State& state,
                   const std::function<double(Journaled&, std::mt19937&)>& measure) {
  const Quotes quotes = make_quotes(1, 20'000);
  const plant::Change change{.add_channels = {support::itch_channel()}};
  Journaled large{change, config::Dataplane{}.journal_buffer};
  Journaled small{change, config::Dataplane{}.journal_buffer};
  for (int i = 0; i < 50; ++i) large.grow(state, quotes.packets);
  for (int i = 0; i < 5; ++i) small.grow(state, quotes.packets);
  std::mt19937 dice{1};  // NOLINT(cert-msc*)
  // Each turn ends at another distance from the latest checkpoint.
  const auto turn_of = [&](Journaled& own) {
    return [&] {
      own.grow(state, std::span{quotes.packets}.first(1 + dice() % 1000));
      return 1000 * measure(own, dice);
    };
  };
  const auto [slower, quicker, ratio] = duel(state, turn_of(large), turn_of(small));
  state.counters = {{"large_ms", slower}, {"small_ms", quicker}, {"ratio", ratio}};
}

void journal_start(benchmark::State& state) {
  compare_sizes(state, [](Journaled& own, std::mt19937& /*dice*/) {
    const Archive::Settings settings = own.archive().settings();
    own.contender.appliance.updater.remove_all();
    const double time = seconds_for(
        [&] { must(Archive::open(own.change.add_channels.front(), support::itch(), settings)); });
    must(own.contender.appliance.updater.apply(own.change));
    return time;
  });
}

/// From a number to its event, as a replay begins.
void journal_seek(benchmark::State& state) {
  compare_sizes(state, [](Journaled& own, std::mt19937& dice) {
    const std::uint64_t events = own.archive().recorder().state().number - 1;
    return seconds_for([&] {
             journal::Formats formats{own.folder / "nasdaq", support::itch()};
             for (int i = 0; i < 10; ++i) {
               const journal::Position start =
                   must(journal::position_of(formats, {"", 1 + dice() % events}));
               journal::Replay replay{formats, {}};
               must(replay.set_versions({{}}));
               must(replay.start_at(start));
               while (must(replay.next()).value().matches.empty()) continue;
             }
           }) /
           10;
  });
}

BENCHMARK(journal_cost)
    ->ArgName("subscriptions")
    ->Arg(100)
    ->Arg(100'000)
    ->Iterations(41)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(journal_write)->Iterations(11)->Unit(benchmark::kMillisecond);
BENCHMARK(journal_start)->Iterations(21)->Unit(benchmark::kMillisecond);
BENCHMARK(journal_seek)->Iterations(21)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace penstock::bench
