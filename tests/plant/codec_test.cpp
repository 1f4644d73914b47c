#include "plant/coding/codec.h"

#include <nlohmann/json.hpp>

#include "plant/demand.h"
#include "tests/plant/fixtures.h"

namespace penstock::plant {
namespace {

using namespace std::chrono_literals;

TEST(Codec, KeepsEveryOptionOfAChange) {
  Channel both_lines = channel("nasdaq", "239.0.0.1:1");
  both_lines.listen.push_back(at("239.0.0.2:65535"));
  both_lines.idl = "struct A {\n  long b;\n};";
  both_lines.framing = Framing::kIexTp;
  both_lines.via = "feeds";
  both_lines.gap_timeout = 1500us;
  both_lines.stale_after = 1h + 1ns;
  both_lines.incarnation = ~std::uint64_t{0};
  Subscription desk = subscription("desk", "nasdaq", "10.0.0.1:9");
  desk.filter = "stock == \"é\\\"\n";
  desk.options = {
      .via = "desks", .follow = "order", .include_status = true, .on_gap = OnGap::kContinue};
  const Change sent{{"a"}, {"b", "c"}, {both_lines}, {desk}};

  const Change got = deserialize<Change>(serialize(sent)).value();
  EXPECT_EQ(got.remove_subscriptions, sent.remove_subscriptions);
  EXPECT_EQ(got.remove_channels, sent.remove_channels);
  EXPECT_EQ(got.add_channels, sent.add_channels);
  EXPECT_EQ(got.put_subscriptions, sent.put_subscriptions);
}

TEST(Codec, KeepsAReportsCountersExactAndInOrder) {
  const Report sent{.ports = {{"main", {{"sent", (1ULL << 63) + 1}, {"dropped", 0}}}}};
  const Readings got = deserialize<Report>(serialize(sent)).value().ports.at(0).counters;
  ASSERT_EQ(got.size(), 2);
  EXPECT_EQ(got[0].value, (1ULL << 63) + 1);
  EXPECT_EQ(got[1].name, "dropped");
}

TEST(Codec, KeepsTheAddressesOfAReportAndTheirAbsence) {
  const Endpoint address = at("10.0.0.1:9");
  const Report sent{.channels = {{.host = address.address, .address = address}, {}},
                    .streams = {{.to = address, .recovery = at("10.0.0.2:8")}, {.to = address}}};
  const Report got = deserialize<Report>(serialize(sent)).value();
  EXPECT_EQ(got.channels.at(0).host, address.address);
  EXPECT_EQ(got.channels.at(0).address, address);
  EXPECT_EQ(got.channels.at(1).address, std::nullopt);
  EXPECT_EQ(got.streams.at(0).recovery, at("10.0.0.2:8"));
  EXPECT_EQ(got.streams.at(1).recovery, std::nullopt);
}

TEST(Codec, GivesOptionsThatAreLeftOutTheirDefaults) {
  EXPECT_EQ(deserialize<Subscription>(R"({"name": "a", "channel": "b", "to": "10.0.0.1:9"})"),
            subscription("a", "b", "10.0.0.1:9"));
}

TEST(Codec, NamesTheKeyAtFault) {
  const auto with = [](std::string_view rest) {
    return deserialize<Channel>(fmt::format(R"({{"name": "a", "schema": "b", {}}})", rest));
  };
  EXPECT_THAT(with(R"("lisen": [])"), FailsWith("unknown key 'lisen'; did you mean 'listen'?"));
  EXPECT_THAT(with(R"("listen": "10.0.0.1:9")"), FailsWith("listen: expected an array"));
  EXPECT_THAT(with(R"("listen": ["10.0.0.1"])"), FailsWith("listen: '10.0.0.1' has no port"));
  EXPECT_THAT(with(R"("gap_timeout": 5)"), FailsWith("gap_timeout: expected a string"));
  EXPECT_THAT(with(R"("incarnation": -1)"), FailsWith("incarnation: expected a whole number"));
  EXPECT_THAT(with(R"("framing": "tcp")"), FailsWith("'tcp' is not a framing"));
  EXPECT_THAT(deserialize<Channel>(R"({"name": "a"})"), FailsWith("'schema' is missing"));
}

TEST(Codec, PassesOverALaterReleasesKeysForAClient) {
  const Demand demand{.lanes = {{.code = Code{.text = "return 1;", .parameters = {{"a", "1"}}}}}};
  Json later = encode(demand);
  later["new"] = later["lanes"][0]["new"] = later["lanes"][0]["code"]["new"] = 1;
  EXPECT_THAT(decode<Demand>(later), FailsWith("unknown key"));
  EXPECT_EQ(encode(decode_known<Demand>(later).value()), encode(demand));
  later["lanes"][0]["code"] = 1;
  EXPECT_THAT(decode_known<Demand>(later), FailsWith("expected an object"));
}

TEST(Codec, RefusesWhatIsNotAnObject) {
  EXPECT_THAT(deserialize<Plant>("{\"channels\": ?"), FailsWith("not valid JSON at byte 14"));
  EXPECT_THAT(deserialize<Plant>("\"\xff\""), FailsWith("not valid JSON"));
  EXPECT_THAT(deserialize<Plant>("1e999"), FailsWith("too large"));
  EXPECT_THAT(deserialize<Plant>(std::string(100'000, '[') + std::string(100'000, ']')),
              FailsWith("expected an object, found array"));
}

}  // namespace
}  // namespace penstock::plant
