#include <gtest/gtest.h>

#include "ctl/daemon/watching/exposition.h"
#include "ctl/daemon/watching/traffic.h"
#include "ctl/daemon/watching/troubles.h"

namespace penstock::ctl {
namespace {

using namespace std::chrono_literals;

constexpr Instant kPlaneStart{1h};

/// Of a data plane with one worker and one feed.
plant::Report report_at(Duration age, Readings of_feed, Readings of_worker = {}) {
  of_worker.push_back({"running_ns", static_cast<std::uint64_t>(age.count())});
  return {.channels = {{.name = "feed", .state = "live", .counters = std::move(of_feed)}},
          .workers = {{"0", std::move(of_worker)}}};
}

plant::StreamReport dropping_stream(std::uint16_t port, std::uint64_t dropped) {
  return {.channel = "feed",
          .to = {kLoopback, port},
          .slow = "why",
          .counters = {{"dropped", dropped}, {"lapses", 1}}};
}

TEST(Traffic, RatesLoadAndLatencyAreThoseOfTheLatestInterval) {
  Traffic traffic;
  traffic.take(report_at(10s, {{"events", 5000}}, {{"polls_to_05000us", 900}}), kPlaneStart);
  EXPECT_TRUE(traffic.history().empty());
  EXPECT_EQ(traffic.channels().at(0).events, 0);

  plant::Report report = report_at(12s, {{"events", 5600}, {"lost", 4}},
                                   {{"busy_ns", 500'000'000},
                                    {"polls_to_00002us", 98},
                                    {"polls_to_00100us", 1},
                                    {"polls_to_05000us", 901}});
  report.channels.push_back({.name = "slice", .counters = {{"events", 20}}, .at = "appliance"});
  traffic.take(report, kPlaneStart + 2s, 6);
  const Traffic::Totals& totals = traffic.history().back();
  EXPECT_EQ(totals.events, 300);
  EXPECT_EQ(totals.lost, 5);
  EXPECT_EQ(traffic.channels().at(1).events, 10);
  EXPECT_EQ(totals.highest_load, 0.25);
  EXPECT_EQ(totals.latency.p50_us, 2);
  EXPECT_EQ(totals.latency.p99_us, 100);
}

TEST(Traffic, ARestartOrASilenceLeavesAHoleAndTheHistoryIsBounded) {
  Traffic traffic;
  traffic.take(report_at(10s, {{"events", 5000}}), kPlaneStart);
  traffic.take(report_at(1s, {{"events", 9000}}), kPlaneStart);
  traffic.take({}, kPlaneStart);
  EXPECT_TRUE(traffic.workers().empty());
  traffic.take(report_at(3s, {}), kPlaneStart);
  EXPECT_TRUE(traffic.history().empty());
  for (Duration age = 4s; age < 400s; age += 1s)
    traffic.take(report_at(age, {}), kPlaneStart + age);
  EXPECT_EQ(traffic.history().size(), Traffic::kMaxHistory);
}

TEST(Troubles, WhatGetsWorseComesBeforeWhatIsOver) {
  Troubles troubles;
  plant::Report report = report_at(1h, {{"lost", 7}});
  troubles.take(report, kPlaneStart + 1h);
  report.streams = {dropping_stream(1, 3)};
  const Instant now = kPlaneStart + 1h + 1s;
  troubles.take(report, now);

  const std::vector<Trouble> listed = troubles.list(10, now).first;
  ASSERT_EQ(listed.size(), 2);
  EXPECT_EQ(listed[0].kind, Trouble::Kind::kSlow);
  EXPECT_EQ(listed[1].count, 7);
  EXPECT_FALSE(Troubles::is_active(listed[1], now)) << "it was there at the first look";
  EXPECT_EQ(troubles.stream_totals(now).at("feed").active, 1);
  EXPECT_EQ(troubles.stream_totals(now + Troubles::kActiveFor).at("feed").active, 0);

  report.channels[0].counters = {{"lost", 8}};
  troubles.take(report, now + 1s);
  EXPECT_EQ(troubles.list(10, now + 1s).first[0].kind, Trouble::Kind::kGap);
}

TEST(Troubles, StreamsComeInPagesAndTheirSumOutlastsThem) {
  Troubles troubles;
  plant::Report report = report_at(1s, {});
  report.streams.reserve(Troubles::kStreamsInReport);
  for (std::uint16_t port = 1; port <= Troubles::kStreamsInReport; ++port) {
    report.streams.push_back(dropping_stream(port, 1));
  }
  troubles.take(report, kPlaneStart);
  EXPECT_EQ(troubles.inquiry().after_to, report.streams.back().to);
  report.streams = {dropping_stream(2000, 5)};
  troubles.take(report, kPlaneStart);
  EXPECT_FALSE(troubles.inquiry().after_to);
  EXPECT_EQ(troubles.list(100, kPlaneStart).more, 901);

  report.streams = {dropping_stream(2000, 6)};
  EXPECT_EQ(troubles.take(report, kPlaneStart), 1);
  EXPECT_EQ(troubles.list(100, kPlaneStart).first.size(), 1);
  EXPECT_EQ(troubles.stream_totals(kPlaneStart).at("feed").lost, 1006);
}

TEST(Troubles, AStreamThatWasSlowIsToldOfByItsLatestLoss) {
  Troubles troubles;
  plant::Report report = report_at(1s, {});
  report.streams = {dropping_stream(1, 3)};
  const auto cause = [&] {
    troubles.take(report, kPlaneStart);
    return troubles.list(1, kPlaneStart).first.at(0).counter;
  };
  EXPECT_EQ(cause(), "lapses");
  report.streams[0].counters.push_back({"oversize", 1});
  EXPECT_EQ(cause(), "oversize");
  EXPECT_EQ(cause(), "oversize");
  report.streams[0].counters[0].value = 4;
  EXPECT_EQ(cause(), "lapses");
}

TEST(Troubles, TheSameCountAfterARestartIsNew) {
  Troubles troubles;
  troubles.take(report_at(1h, {{"lost", 7}}), kPlaneStart + 1h);
  troubles.take(report_at(1s, {{"lost", 7}}), kPlaneStart + 2h);
  EXPECT_EQ(troubles.list(1, kPlaneStart + 2h).first.at(0).latest, kPlaneStart + 2h);
}

TEST(Exposition, ALabelStaysText) {
  Exposition out;
  out.begin("things_total", "Things.");
  out.add({{"name", "a\"} 1\nb\\"}, {"side", "x"}}, 3);
  EXPECT_EQ(out.text(), R"(# HELP penstock_things_total Things.
# TYPE penstock_things_total counter
penstock_things_total{name="a\"} 1\nb\\",side="x"} 3
)");
}

}  // namespace
}  // namespace penstock::ctl
