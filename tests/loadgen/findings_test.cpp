#include "loadgen/measure/findings.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "tests/support/must.h"

namespace penstock::loadgen {
namespace {

using testing::HasSubstr;

/// An appliance that loses events above one rate, loaded by a generator that is late above another.
struct FakeRig {
  double appliance = 0;
  double generator = 1e9;
  double flood = 1e6;
  double wrong_above = 1e10;

  Result<Trial> operator()(Trial trial) const {
    const double rate = trial.is_flood() ? flood : trial.rate;
    trial.events = static_cast<std::uint64_t>(rate);
    trial.sending = std::chrono::seconds{1};
    trial.deliveries = {.due = 1000, .wrong = rate > wrong_above ? 1U : 0U};
    if (rate > generator) {
      trial.effort.final_lateness = std::chrono::seconds{1};
    } else if (rate > appliance && !trial.is_flood()) {
      trial.deliveries.lost = 1;
    }
    return trial;
  }
};

double best_rate(const Findings& findings) {
  return findings.trials.at(findings.best.value()).rate;
}

TEST(Findings, TheSearchEndsWithinItsResolutionOfTheLimitWhateverTheGuess) {
  for (std::uint64_t seed = 1; seed <= 50; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random{seed};
    const double limit = std::uniform_real_distribution{1e4, 5e6}(random);
    const Findings findings = must(investigate({.resolution = 0.01}, FakeRig{limit}));
    EXPECT_LE(best_rate(findings), limit);
    EXPECT_GE(best_rate(findings), limit * 0.99);
    EXPECT_DOUBLE_EQ(findings.trials.back().rate, best_rate(findings) * 0.9);
    EXPECT_FALSE(findings.is_limited_by_generator);
    EXPECT_TRUE(findings.verdict());
  }
}

TEST(Findings, SayWhenTheGeneratorWasTheLimit) {
  const Findings slower = must(investigate({}, FakeRig{.appliance = 9e5, .generator = 6e5}));
  EXPECT_NEAR(best_rate(slower), 6e5, 6e5 * 0.02);
  EXPECT_TRUE(slower.is_limited_by_generator);
  const Findings faster = must(investigate({}, FakeRig{.appliance = 6e5, .generator = 9e5}));
  EXPECT_FALSE(faster.is_limited_by_generator);
}

TEST(Findings, ASecondTryGetsPastOneStall) {
  unsigned searches = 0;
  const auto stalls_once = [&](Trial trial) {
    trial.was_refused = trial.purpose == Trial::Purpose::kSearch && ++searches == 1;
    return FakeRig{2e6}(std::move(trial));
  };
  EXPECT_GT(best_rate(must(investigate({.tries = 2}, stalls_once))), 1.9e6);
  searches = 0;
  EXPECT_LT(best_rate(must(investigate({.tries = 1}, stalls_once))), 1e6);
}

TEST(Findings, FailIfNoRatePasses) {
  EXPECT_THAT(must(investigate({}, FakeRig{0})).verdict().error().message, HasSubstr("no rate"));
}

TEST(Findings, FailForWrongContentAtAnyRate) {
  const Findings findings = must(investigate({}, FakeRig{.appliance = 9e6, .wrong_above = 2e6}));
  EXPECT_THAT(findings.verdict().error().message, HasSubstr("wrong content"));
  EXPECT_FALSE(findings.best);
}

TEST(Findings, FailForDoublesInTheWarmUpOfAFixedRate) {
  const auto doubles_at_first = [](Trial trial) {
    trial = must(FakeRig{1000}(std::move(trial)));
    trial.deliveries.doubled = trial.purpose == Trial::Purpose::kWarmUp ? 2 : 0;
    return trial;
  };
  const Result<> verdict = must(investigate({.rate = 1000}, doubles_at_first)).verdict();
  EXPECT_EQ(verdict ? "" : verdict.error().message, "2 events came twice");
}

TEST(Findings, FailForLossAtAFixedRateButNotForALateGenerator) {
  EXPECT_TRUE(must(investigate({.rate = 1000}, FakeRig{1000})).verdict());
  EXPECT_THAT(must(investigate({.rate = 1001}, FakeRig{1000})).verdict().error().message,
              HasSubstr("1 of 1000 deliveries were lost"));
  const Findings late = must(investigate({.rate = 1000}, FakeRig{1000, 500}));
  EXPECT_TRUE(late.verdict());
  EXPECT_TRUE(late.is_limited_by_generator);
}

TEST(Trial, DoesNotPassOnWhatQueuesAbsorbed) {
  Trial trial{.rate = 1, .duration = std::chrono::seconds{1}};
  trial.draining = std::chrono::milliseconds{10};
  EXPECT_EQ(trial.verdict(), Trial::Verdict::kPassed);
  trial.draining *= 2;
  EXPECT_EQ(trial.verdict(), Trial::Verdict::kFellBehind);
}

}  // namespace
}  // namespace penstock::loadgen
