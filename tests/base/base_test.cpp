#include <gtest/gtest.h>

#include <array>

#include "base/clock.h"
#include "base/diagnostic.h"
#include "base/endpoint.h"

namespace penstock {
namespace {

using namespace std::chrono_literals;

TEST(Duration, ReadsEachUnitAndWritesItBack) {
  for (const char* text : {"7ns", "100us", "50ms", "5s", "90m", "2h", "0s"}) {
    EXPECT_EQ(format_duration(parse_duration(text).value()), text);
  }
  EXPECT_EQ(parse_duration("1.5 s").value(), 1500ms);
}

TEST(Duration, RefusesWhatIsNotOne) {
  for (const char* text : {"", "50", "ms", "-1s", "nans", "infs", "1e3s", "5 days", "99999999h"}) {
    EXPECT_FALSE(parse_duration(text)) << text;
  }
}

TEST(Endpoint, ReadsAndWrites) {
  EXPECT_EQ(to_string(parse_endpoint("239.1.1.7:30001").value()), "239.1.1.7:30001");
  EXPECT_TRUE(parse_endpoint("239.1.1.7:1")->address.is_multicast());
  EXPECT_EQ(parse_endpoint("localhost:9")->address, kLoopback);
}

TEST(Endpoint, RefusesWhatIsNotOne) {
  for (const char* text : {"", "1.2.3.4", "1.2.3:4", "1.2.3.4:0", "1.2.3.4:65536", "1.2.3.4:5x"}) {
    EXPECT_FALSE(parse_endpoint(text)) << text;
  }
}

TEST(Diagnostic, UnderlinesByCharactersOnTheRightLine) {
  const std::string_view source = "first\né == stok\nlast";
  EXPECT_EQ(underline(source, {12, 16}), "  é == stok\n       ^~~~");
  EXPECT_EQ(position_of(source, 12).line, 2);
  EXPECT_EQ(position_of(source, 12).column, 6);
}

TEST(Diagnostic, ShowsOnlyTheNeighbourhoodOfALongLine) {
  EXPECT_LT(underline(std::string(100'000, 'x'), {50'000, 90'000}).size(), 400);
}

TEST(Diagnostic, SuggestsOnlyCloseWords) {
  const std::array<std::string_view, 2> known{"shares", "stock"};
  EXPECT_EQ(did_you_mean("Stok", known), "; did you mean 'stock'?");
  EXPECT_EQ(did_you_mean("volume", known), "");
}

}  // namespace
}  // namespace penstock
