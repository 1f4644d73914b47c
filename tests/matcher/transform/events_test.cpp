#include <gmock/gmock.h>

#include "schemas/catalog.h"
#include "tests/matcher/transform/trial.h"
#include "tests/support/events.h"
#include "tests/support/must.h"

namespace penstock::transform {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

std::string book_idl(std::string_view layout, std::string_view integer) {
  return fmt::format(R"(
    struct Level {{ @decimal(2) {1} price; sequence<{1}, 3> orders; string venue; }};
    union Extra switch (char) {{ case 'n': {1} number; case 's': sequence<Level> more; }};
    struct Book {{ sequence<Level> levels; {1} grid[2][2]; @optional float rate; Extra extra; }};
    {0} struct In : Book {{ char name[4]; }};
    struct Out : Book {{ char name[6]; }};)",
                     layout, integer);
}

constexpr std::string_view kBook =
    R"({"levels":[{"price":1.50,"orders":[1,2],"venue":"X"},{"price":-2.00,"orders":[],"venue":""}],)"
    R"("grid":[[1,2],[3,4]],"extra":"n","number":9,"name":"ab"})";

class EitherLayout : public testing::TestWithParam<bool> {
 protected:
  static std::string run(std::string code) {
    return Trial{book_idl("", "int64"),
                 std::move(code),
                 {.sender_idl = GetParam() ? book_idl("@big_endian @packed", "int16") : ""}}(kBook);
  }
};

INSTANTIATE_TEST_SUITE_P(Transform, EitherLayout, testing::Bool());

TEST_P(EitherLayout, CopiesAWholeEvent) { EXPECT_EQ(run("output = input; return 1;"), kBook); }

TEST(Transform, FaultsOnAnUnsignedDecimalThatNoSignedOneHolds) {
  Trial trial{"struct In { @decimal(8) uint64 level; };",
              "static long a[1000]; a[(long)(input.level + 1) % 1000] = 1; return 1;"};
  EXPECT_EQ(trial(R"({"level": 5})"), "passes");
  EXPECT_THAT(trial.run(bytes_in(std::uint64_t{0} - 49'600'000'000)),
              testing::HasSubstr("does not fit"));
}

TEST(Transform, PassesOverPaddingInTextThatIsSentAsAString) {
  Trial trial{"struct In { char symbol[8]; };",
              R"(return input.symbol == "AB";)",
              {.sender_idl = "struct In { string<8> symbol; };"}};
  EXPECT_EQ(trial(R"({"symbol": "AB "})"), "passes");
}

TEST_P(EitherLayout, GrowsSequencesInAnyOrder) {
  EXPECT_THAT(run(R"(
    for (int i = len(input.levels) - 1; i >= 0; i--) output.levels[2 - i] = input.levels[i];
    output.levels[0].orders[1] = output.levels[2].orders[1] + input.grid[1][0];
    output.levels[0].venue = output.levels[2].venue + "Y";
    resize(output.levels[2].orders, 1);
    output.rate += has(input.rate) + has(input.levels[1]) + has(input.levels[2].price);
    output.name[1] = 'z'; output.name[0] = output.name[1];
    return 1;)"),
              testing::AllOf(HasSubstr(R"({"levels":[{"price":0.00,"orders":[0,5],"venue":"XY"},)"
                                       R"({"price":-2.00,"orders":[],"venue":""},)"
                                       R"({"price":1.50,"orders":[1],"venue":"X"}])"),
                             HasSubstr(R"("rate":1.0,)"), EndsWith(R"("name":"zz"})")));
}

TEST_P(EitherLayout, ChecksEveryIndexAndBranch) {
  for (const char* place : {"input.levels[2].price", "input.levels[1].orders[0]",
                            "input.grid[0][2]", "input.grid[-1][0]", "output.levels[0].price",
                            "output.levels[0].orders[3] = 1", "output.levels[1 << 30].price = 1"}) {
    EXPECT_THAT(run(fmt::format("return {};", place)), EndsWith("index out of bounds")) << place;
  }
  EXPECT_EQ(run("return input.rate > 0;"), "t.c:1:8: the event lacks this field");
  EXPECT_THAT(run("return len(input.more);"), EndsWith("the event lacks this field"));
  EXPECT_THAT(run("output.number = 1; return 1;"), EndsWith("branch that it has chosen"));
}

TEST_P(EitherLayout, IsUnharmedByAPointerThatWasForgedThroughAUnion) {
  for (const char* forged : {"-1", "1", "8", "67108863", "0x7fffffffffffff00"}) {
    const std::string result = run(fmt::format(R"(
      output.extra = 'n'; output.number = {};
      output.extra = 's'; output.more[700].orders[2] = 5;
      output.name = substr(output.more[3].venue, 0, 1);
      return 1;)",
                                               forged));
    EXPECT_THAT(result, testing::AnyOf(testing::StartsWith("{"), testing::StartsWith("t.c:")));
  }
}

TEST(Transform, ACopyLeavesNothingOfTheOneBefore) {
  const std::string split =
      "for (int i = 0; i < len(input.all); i++) { output = input.all[i]; emit; }";
  Trial optionals{R"(struct Inner { long a; };
                     struct Item { @optional long z; @optional Inner inner; @optional long must; };
                     struct In { sequence<Item> all; };
                     struct Out { @optional long z; @optional Inner inner; long must; };)",
                  split};
  EXPECT_THAT(
      optionals(R"({"all":[{"z":1,"inner":{"a":2},"must":3},{}]})"),
      testing::AllOf(HasSubstr(R"({"z":1,"inner":{"a":2},"must":3})"), EndsWith(R"({"must":0})")));
  Trial branches{
      R"(union U switch (char) { case 'n': int64 number; case 'l': sequence<int64> list; };
                    struct Out { int64 before; int64 after; U u; };
                    struct In { sequence<Out> all; };)",
      split};
  EXPECT_THAT(branches(R"({"all":[{"before":9,"after":9,"u":"n","number":8},)"
                       R"({"before":5,"after":6,"u":"l","list":[1]}]})"),
              EndsWith(R"({"before":5,"after":6,"u":"l","list":[1]})"));
  Trial beyond{"struct Out { @optional long z; }; struct In { sequence<Out> all; };",
               "output = input.all[0]; return 1;"};
  EXPECT_THAT(beyond(R"({"all":[]})"), EndsWith("index out of bounds"));
}

TEST(Transform, RefusesACopyThatWouldChangeAMeaning) {
  const auto refusal_of = [](std::string_view idl) {
    const Result<ProgramPtr> program = parse(source_of(idl, "output = input; return 1;"));
    return program ? "" : program.error().message;
  };
  EXPECT_THAT(refusal_of("struct In { @time(ms) int64 t; }; struct Out { @time(ns) int64 t; };"),
              HasSubstr("t cannot be copied: it counts 1ms in the source, but 1ns in the output"));
  EXPECT_THAT(refusal_of("module a { enum S {BUY, SELL}; }; module b { enum S {SELL, BUY}; };"
                         "struct In { a::S side; }; struct Out { b::S side; };"),
              HasSubstr("BUY is 0 for the source, but 1 for the output"));
  EXPECT_EQ(refusal_of("struct In { @time(ms) int64 t; }; struct Out { int64 t; };"), "");
}

TEST(Transform, FillsSequencesThatShareALength) {
  Trial trial{R"(struct In { long n; };
                 struct Out { uint16 n; @sized_by(n) sequence<long, 4> a; @sized_by(n) sequence<long, 4> b; };)",
              "output.n = input.n; output.a[1] = 7; return 1;"};
  EXPECT_EQ(trial(R"({"n": 3})"), R"({"n":3,"a":[0,7,0],"b":[0,0,0]})");
  EXPECT_THAT(trial(R"({"n": 5})"), HasSubstr("past a bound of its schema"));
}

Trial of_itch(std::string code, bool has_output) {
  const schemas::SchemaPtr itch = must(schemas::open_schema("itch50", ""));
  return {{"t.c", std::move(code), {}, itch, has_output ? itch : nullptr}, {}};
}

TEST(Transform, ReadsEveryTypeOfAFeedWithItsLookup) {
  Trial trial = of_itch(R"(return input.stock == "AAPL" && input.shares > 5;)", false);
  const auto event = [](char type, std::initializer_list<support::FieldValue> fields) {
    return support::encode(support::itch(), type, fields);
  };
  const std::string cancel = event('X', {{"locate", 7}, {"shares", 6}});
  EXPECT_EQ(trial.run(bytes_of(cancel)), "t.c:1:8: the event lacks this field");
  EXPECT_EQ(trial.run(bytes_of(event('A', {{"locate", 7}, {"stock", "AAPL"}, {"shares", 5}}))), "");
  EXPECT_EQ(trial.run(bytes_of(cancel)), "passes");
  EXPECT_EQ(trial.run(bytes_of(event('D', {{"locate", 7}}))),
            "t.c:1:33: the event lacks this field");
}

TEST(Transform, ReadsAFieldAsSignedUnlessItIsWideInEveryMessage) {
  Trial trial = of_itch("return input.shares - 500 < 0;", false);
  for (const char type : {'A', 'Q'})
    EXPECT_EQ(trial.run(bytes_of(support::encode(support::itch(), type, {{"shares", 100}}))),
              "passes");
  EXPECT_THAT(trial.run(bytes_of(support::encode(support::itch(), 'Q', {{"shares", -1}}))),
              HasSubstr("does not fit"));
}

TEST(Transform, WritesAFeedsEventAndNeverReadsPastAShortOne) {
  Trial trial = of_itch("output = input; if (has(input.price)) output.price *= 2; return 1;", true);
  const std::string add = support::encode(support::itch(), 'A', {{"stock", "IBM"}, {"price", 15}});
  EXPECT_THAT(trial.run(bytes_of(add)), EndsWith(R"("stock":"IBM","price":0.0030})"));
  EXPECT_THAT(trial.run(bytes_of("?ab")), HasSubstr(R"("type":"?")"));
}

}  // namespace
}  // namespace penstock::transform
