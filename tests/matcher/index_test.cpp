// Random filters, events and changes, through the index and through the reference.

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <numeric>

#include "matcher/rules/columns.h"
#include "tests/matcher/generator.h"
#include "tests/matcher/reference.h"
#include "tests/matcher/select.h"
#include "tests/support/heap.h"

namespace penstock::matcher {
namespace {

const std::vector<std::string_view> kItchFields{
    "stock", "shares", "price", "side", "type", "locate", "timestamp", "order_ref", "attribution"};
const std::vector<std::string_view> kOddFields{"tiny", "name", "money", "note", "when",
                                               "odd",  "huge", "id",    "type"};

/// Subscriptions that come and go, and what each target should get.
class Trial {
 public:
  Trial(const Schema& schema, Generator generator, Selection::Settings settings)
      : schema_{schema},
        generator_{std::move(generator)},
        collector_{schema, settings},
        wanted_(settings.targets) {}

  /// Some that come have the filter of one that is there, or that goes.
  void change(std::size_t coming, std::size_t going) {
    std::vector<Item> items;
    while (items.size() < coming) {
      const auto target = static_cast<TargetId>(below(wanted_.size()));
      const bool repeats = !live_.empty() && below(8) == 0;
      items.push_back({repeats ? live_[below(live_.size())].item.filter : generator_.filter(),
                       target,
                       {.include_status = target % 3 == 0}});
    }
    std::vector<Selection::Ticket> leaving;
    for (; leaving.size() < going && !live_.empty(); live_.pop_back()) {
      std::swap(live_[below(live_.size())], live_.back());
      leaving.push_back(live_.back().ticket);
    }
    const std::vector<Selection::Ticket> tickets = collector_.change(items, leaving);
    for (std::size_t i = 0; i < items.size(); ++i)
      live_.push_back({items[i], tickets[i], {schema_, items[i].filter}});
  }

  /// Returns how many deliveries there were.
  std::size_t play(std::size_t count) {
    std::vector<std::string>& events = events_.emplace_back(count);
    std::ranges::generate(events, [&] { return generator_.event(); });
    std::vector<std::uint64_t> matches(live_.size());
    for (std::size_t i = 0; i < live_.size(); ++i)
      matches[i] = collector_.selection.matches(live_[i].ticket);
    collector_.play(events, 1 + below(kBurst));

    std::size_t deliveries = 0;
    for (std::size_t event = collector_.seen.size() - count; event < collector_.seen.size();
         ++event) {
      for (std::size_t i = 0; i < live_.size(); ++i) {
        const auto& [item, ticket, reference] = live_[i];
        if (!reference.passes(collector_.seen, event, item.options.include_status)) continue;
        ++matches[i];
        std::vector<std::size_t>& own = wanted_[item.target];
        if (!own.empty() && own.back() == event) continue;
        own.push_back(event);
        ++deliveries;
      }
    }
    for (std::size_t i = 0; i < live_.size() && !::testing::Test::HasFailure(); ++i) {
      EXPECT_EQ(collector_.selection.matches(live_[i].ticket), matches[i]) << live_[i].item.filter;
    }
    EXPECT_TRUE(collector_.got == wanted_);
    return deliveries;
  }

  std::size_t below(std::size_t bound) { return generator_.below(bound); }
  [[nodiscard]] std::size_t size() const { return live_.size(); }

 private:
  struct Live {
    Item item;
    Selection::Ticket ticket;
    Reference reference;
  };

  const Schema& schema_;
  Generator generator_;
  Collector collector_;
  std::vector<Live> live_;
  std::vector<std::vector<std::string>> events_;
  std::vector<std::vector<std::size_t>> wanted_;
};

/// Each seed has its own schema, instruction set, engine and number of shards. `run` returns how
/// many deliveries there were.
template <typename Run>
std::size_t over_seeds(unsigned seeds, Generator::Extras extras, Run run) {
  const std::vector<std::int64_t> instruction_sets = hwy::SupportedAndGeneratedTargets();
  std::size_t deliveries = 0;
  for (unsigned seed = 0; seed < seeds && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    hwy::SetSupportedTargetsForTest(instruction_sets[seed / 2 % instruction_sets.size()]);
    const Schema& schema = seed % 2 == 0 ? support::itch() : odd_schema();
    Trial trial{schema,
                {schema, seed % 2 == 0 ? kItchFields : kOddFields, seed, extras},
                {.shards = 1 + seed % 3 / 2,
                 .targets = 300,
                 .engine = seed % 5 == 0 ? jit::Engine::kInterpreter : jit::Engine::kMachineCode}};
    deliveries += run(trial, seed);
  }
  hwy::SetSupportedTargetsForTest(0);
  return deliveries;
}

TEST(Index, AgreesWithTheReferenceAtEverySize) {
  constexpr std::array<std::size_t, 7> kSizes{1, 2, 5, 33, 100, 400, 2500};
  EXPECT_GT(over_seeds(70, {},
                       [&](Trial& trial, unsigned seed) {
                         trial.change(kSizes.at(seed % kSizes.size()), 0);
                         return trial.play(100);
                       }),
            100'000);
}

TEST(Index, AgreesWithTheReferenceWhateverTheOrderOfChanges) {
  EXPECT_GT(over_seeds(12, {},
                       [](Trial& trial, unsigned seed) {
                         std::size_t deliveries = 0;
                         trial.change(seed % 4 * 700, 0);
                         for (int round = 0; round < 12; ++round) {
                           for (int single = 0; single < 25; ++single)
                             trial.change(trial.below(3), trial.below(3));
                           trial.change(trial.below(2) * trial.below(400),
                                        trial.below(2) * trial.below(trial.size() + 1));
                           deliveries += trial.play(25);
                         }
                         trial.change(0, trial.size());
                         EXPECT_EQ(trial.play(25), 0);
                         return deliveries;
                       }),
            50'000);
}

TEST(Index, AgreesWithTheReferenceOnPatterns) {
  EXPECT_GT(over_seeds(10, {.patterns = true},
                       [](Trial& trial, unsigned seed) {
                         std::size_t deliveries = 0;
                         for (int round = 0; round < 6; ++round) {
                           trial.change(trial.below(10 + seed * 30), trial.below(trial.size() + 1));
                           deliveries += trial.play(60);
                         }
                         return deliveries;
                       }),
            10'000);
}

TEST(Index, AgreesWithTheReferenceOnHistoryCountsAndOrders) {
  EXPECT_GT(over_seeds(20, {.patterns = true, .recalls = true},
                       [](Trial& trial, unsigned /*seed*/) {
                         trial.change(20, 0);
                         const std::size_t deliveries = trial.play(120);
                         trial.change(0, 10);
                         return deliveries + trial.play(60);
                       }),
            2'000);
}

TEST(Index, AgreesWithTheReferenceOnMoreFieldsThanItHasLanes) {
  std::string members;
  for (std::size_t i = 0; i < kLanes + 20; ++i) members += fmt::format("short f{};", i);
  const schemas::SchemaPtr wide = must(
      schemas::open_schema("Wide", "struct Many {" + members +
                                       "};"
                                       "union Body switch (char) { case 'a': Many many; };"
                                       "struct Wide { char type; @switch(type) Body body; };"));
  std::vector<std::string_view> fields;
  for (const Field& field : std::span{wide->fields}.subspan(1)) fields.emplace_back(field.name);
  Trial trial{*wide, {*wide, fields, 1, {}}, {.targets = 600}};
  for (const std::size_t coming : {10, 2, 3, 1000, 5}) {
    trial.change(coming, 4);
    trial.play(50);
  }
  EXPECT_GT(trial.play(100), 1000);
}

TEST(Index, ReportsMoreMatchesAndVisitsThanItsScratchHolds) {
  constexpr TargetId kTargets = 10'000;
  std::vector<Item> items;
  for (TargetId target = 0; target < kTargets; ++target) {
    items.push_back({fmt::format("shares + {0} > {0} + {1}", target / 8, target % 4), target});
  }
  Collector collector{support::itch(), {.targets = kTargets}};
  collector.change(items);
  collector.play(support::adds(1, kBurst));
  for (TargetId target = 0; target < kTargets; ++target) {
    ASSERT_EQ(collector.got[target].size(), kBurst - target % 4);
    ASSERT_TRUE(std::ranges::is_sorted(collector.got[target]));
  }
}

TEST(Index, FindsRangesAndKeysThatComeOneByOneInOrder) {
  constexpr TargetId kEach = 3'000;
  Collector collector{support::itch(), {.targets = 2 * kEach}};
  for (TargetId i = 1; i < kEach; ++i) {
    collector.subscribe({fmt::format("shares between {} and {}", i, i + 20), i});
    collector.subscribe({fmt::format("order_ref == {}", i), kEach + i});
  }
  collector.play(support::adds(0, kEach + 20));
  for (TargetId i = 1; i < kEach; ++i) {
    std::vector<std::size_t> band(21);
    std::iota(band.begin(), band.end(), i);
    ASSERT_EQ(collector.got[i], band);
    ASSERT_EQ(collector.got[kEach + i], std::vector<std::size_t>{i});
  }
}

TEST(Index, IdenticalFiltersAreOneRuleHoweverTheyAreSpelled) {
  Collector collector{support::itch(), {.targets = 2}};
  const auto rule_of = [&](const char* filter) { return collector.subscribe({filter, 1}).rule; };
  const auto first = collector.subscribe({"stock == 'A' && shares > 5 && price * shares > 9"}).rule;
  EXPECT_EQ(rule_of("price*shares > 9 AND shares >= 6 and stock in (\"A\")"), first);
  EXPECT_NE(rule_of("stock == 'A' && shares > 5 && price * shares > 10"), first);
}

TEST(Index, OneChangeGivesTheWorkerAFewWordsToStore) {
  std::vector<Item> items(20'000);
  for (std::size_t i = 0; i < items.size(); ++i) {
    items[i] = {fmt::format("stock == 'S{}' && shares > {}", i % 500, i)};
  }
  Collector collector{support::itch()};
  collector.change(items);
  for (const char* filter :
       {"stock == 'S7' && shares > 1", "stock == 'NEW'", "price * shares > 5"}) {
    const Selection::Request request{filter};
    ASSERT_TRUE(collector.selection.add({&request, 1}));
    const Selection::Patches patches = collector.selection.commit();
    EXPECT_LE(patches.shards[0].size(), 20) << filter;
    patches.shards[0].apply();
  }
}

TEST(Index, MemoryLevelsOffAsFiltersComeAndGo) {
  if (!support::bytes_in_use()) GTEST_SKIP() << "this build has no jemalloc";
  constexpr int kLive = 100;
  const schemas::SchemaPtr schema =
      must(schemas::open_schema("T", "struct T { string s; long n; };"));
  Collector collector{*schema};
  std::array<Selection::Ticket, kLive> live;
  std::int64_t early = 0;
  for (int i = 0; i < 100'000; ++i) {
    constexpr std::array kShapes{"s == 'word {0}'", "s under 'a.{0}.*'", "s like '{0}%'",
                                 "n{{1}} * 3 > {0}", "n == {0}"};
    const Item item{fmt::format(fmt::runtime(kShapes.at(i % kShapes.size())), i)};
    live.at(i % kLive) =
        collector.change({&item, 1}, {&live.at(i % kLive), i < kLive ? 0U : 1U}).front();
    if (i == 10'000) early = support::bytes_in_use().value_or(0);
  }
  EXPECT_LT(support::bytes_in_use().value_or(0) - early, 100'000);
}

}  // namespace
}  // namespace penstock::matcher
