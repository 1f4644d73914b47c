// Filters that name no symbol, against trying each in turn.

#include <fmt/format.h>
#include <re2/re2.h>

#include <array>
#include <deque>
#include <numeric>
#include <random>

#include "bench/index/indexed.h"
#include "bench/race.h"
#include "matcher/language/patterns.h"

namespace penstock::bench {
namespace {

using matcher::kBurst;

/// Trying each is so slow that it gets only the first burst of a lap's events.
constexpr std::size_t kBursts = 256;

struct Line {
  explicit Line(std::string_view words) { words.copy(text.data(), text.size()); }
  [[nodiscard]] std::string_view view() const {
    return schemas::without_padding({text.data(), text.size()});
  }

  std::array<char, 64> text{};
};
constexpr std::string_view kLineIdl = "struct Event { char text[64]; };";

class Dice {
 public:
  std::uint32_t below(std::size_t bound) { return random_() % bound; }
  std::string word(std::size_t length) {
    std::string letters(length, ' ');
    for (char& letter : letters) letter = static_cast<char>('a' + below(26));
    return letters;
  }

 private:
  std::mt19937_64 random_{1};
};

/// `passes` takes a filter's position and an event.
template <typename Event, typename Passes>
void against_each(benchmark::State& state, std::string_view idl,
                  const std::vector<std::string>& filters, const std::vector<Event>& events,
                  Passes passes) {
  Indexed index{idl, filters};
  const std::vector<Bytes> bytes = bytes_of_each(events);
  std::vector<std::uint64_t> counts(filters.size());
  const auto by_trying = [&](std::size_t /*call*/) {
    for (const Event& event : std::span{events}.first(kBurst)) {
      for (std::size_t i = 0; i < counts.size(); ++i) {
        if (passes(i, event)) ++counts[i];
      }
    }
    return counts.data();
  };
  const auto by_index = [&](std::size_t /*call*/) {
    std::uint64_t deliveries = 0;
    for (std::size_t burst = 0; burst < kBursts; ++burst)
      deliveries = index.match(std::span{bytes}.subspan(burst * kBurst, kBurst));
    return deliveries;
  };

  by_trying(0);
  index.match(std::span{bytes}.first(kBurst));
  const double matches = std::accumulate(counts.begin(), counts.end(), 0.0);
  if (index.matches() != counts || matches == 0)
    return state.SkipWithError("the two do not match the same");
  const auto [ours, theirs] = race(state, 1, by_index, by_trying);
  state.counters = {{"index_ns", ours / (kBursts * kBurst)},
                    {"trying_each_ns", theirs / kBurst},
                    {"times_faster", theirs * kBursts / ours},
                    {"matches", matches / kBurst}};
}

void narrow_ranges(benchmark::State& state) {
  constexpr std::uint32_t kPrices = 10'000'000;
  Dice dice;
  std::vector<std::array<std::uint32_t, 2>> bands(100'000);
  std::vector<std::string> filters;
  for (auto& [low, high] : bands) {
    low = dice.below(kPrices);
    high = low + 50 + dice.below(200);
    filters.push_back(fmt::format("price between {} and {}", low, high));
  }
  std::vector<std::uint32_t> prices(kBursts * kBurst);
  for (std::uint32_t& price : prices) price = dice.below(kPrices);
  against_each(state, "struct Event { uint32 price; };", filters, prices,
               [&](std::size_t i, std::uint32_t price) {
                 return price >= bands[i][0] && price <= bands[i][1];
               });
}

void regular_expressions(benchmark::State& state) {
  constexpr std::array kShapes{"{}", "{} [0-9]+", "^{} .*[a-f]$", "(un|re)?{}(ed|ing)?",
                               "{}\\s+\\w+"};
  Dice dice;
  std::vector<std::string> words(20'000);
  for (std::string& word : words) word = dice.word(5 + dice.below(4));
  std::deque<RE2> compiled;
  std::vector<std::string> filters;
  for (std::size_t i = 0; i < 1'000; ++i) {
    const RE2& pattern =
        compiled.emplace_back(fmt::format(fmt::runtime(kShapes.at(i % kShapes.size())), words[i]));
    filters.push_back(fmt::format("text matches '{}'", pattern.pattern()));
  }
  std::vector<Line> lines;
  const auto any = [&] { return words[dice.below(words.size())]; };
  while (lines.size() < kBursts * kBurst)
    lines.emplace_back(fmt::format("{} {} {} {} {}", any(), any(), dice.below(999), any(), any()));
  against_each(state, kLineIdl, filters, lines, [&](std::size_t i, const Line& line) {
    return RE2::PartialMatch({line.view().data(), line.view().size()}, compiled[i]);
  });
}

void topic_patterns(benchmark::State& state) {
  constexpr std::array kShapes{"md.{0}.{1}.*", "md.*.{1}.{2}", "md.{0}.{1}.>", "*.{0}.{1}.{2}"};
  constexpr std::array kKinds{"bid", "ask", "trade", "status"};
  Dice dice;
  std::vector<std::string> symbols(kSymbols);
  for (std::string& symbol : symbols) symbol = dice.word(4);
  const auto fill = [&](const char* shape) {
    const std::string_view venue = kVenues.at(dice.below(kVenues.size()));
    const std::string& symbol = symbols[dice.below(kSymbols)];
    return fmt::format(fmt::runtime(shape), venue, symbol, kKinds.at(dice.below(kKinds.size())));
  };
  std::vector<std::string> patterns;
  std::vector<std::string> filters;
  while (patterns.size() < 100'000) {
    filters.push_back(fmt::format(
        "text under '{}'", patterns.emplace_back(fill(kShapes.at(dice.below(kShapes.size()))))));
  }
  std::vector<Line> topics;
  while (topics.size() < kBursts * kBurst) topics.emplace_back(fill("md.{0}.{1}.{2}"));
  against_each(state, kLineIdl, filters, topics, [&](std::size_t i, const Line& topic) {
    return matcher::is_under(topic.view(), patterns[i]);
  });
}

BENCHMARK(narrow_ranges)->Iterations(5)->Unit(benchmark::kMillisecond);
BENCHMARK(regular_expressions)->Iterations(5)->Unit(benchmark::kMillisecond);
BENCHMARK(topic_patterns)->Iterations(3)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace penstock::bench
