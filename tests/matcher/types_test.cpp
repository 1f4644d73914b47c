// Filters on users' own types.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <charconv>
#include <deque>
#include <random>

#include "schemas/catalog.h"
#include "schemas/ndr/json/parser.h"
#include "tests/matcher/reference.h"
#include "tests/matcher/select.h"
#include "tests/support/formats.h"
#include "tests/support/heap.h"
#include "tests/support/must.h"

namespace penstock::matcher {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Positions = std::vector<std::size_t>;

/// A channel of the struct `name`, and the events that have been sent to it.
class Channel {
 public:
  Channel(std::string_view name, std::string_view idl)
      : schema{must(schemas::open_schema(name, idl))} {}

  /// Later events are this sender's.
  void add_sender(const ndr::FormatPtr& format) {
    senders_.push_back(must(schemas::bind(*schema, format, senders_)));
  }

  void send(std::string_view json) {
    ndr::Draft draft;
    if (const auto error = ndr::parse_json(json, draft))
      throw std::invalid_argument{error->message};
    std::vector<std::byte> bytes;
    must(ndr::build(*senders_.back()->format, draft, bytes));
    events_.emplace_back(text_of(bytes), senders_.back().get());
  }

  /// The events that the index passes, which the evaluator must agree with.
  [[nodiscard]] Positions select(const std::string& text, RuleOptions options = {}) const {
    Collector collector{*schema, {}, senders_};
    collector.subscribe({text, 0, options});
    for (const auto& [bytes, sender] : events_) EXPECT_TRUE(collector.add(bytes, *sender));
    const bool follows = !options.follow.empty();
    collector.run();
    const Reference reference{*schema, text};
    Positions passed;
    for (std::size_t i = 0; i < events_.size(); ++i) {
      if (reference.passes(collector.seen, i, options.include_status)) passed.push_back(i);
    }
    EXPECT_TRUE(follows || collector.got[0] == passed) << text;
    return collector.got[0];
  }

  /// What a worker takes from the heap to match the events.
  [[nodiscard]] std::uint64_t heap_used_by(const std::string& text) const {
    struct : Selector::Sink {
      void deliver(std::span<const schemas::Event>, std::span<const Match>) override {}
      void withhold(TargetId) override {}
    } sink;
    Collector collector{*schema, {}, senders_};
    collector.subscribe({text});
    const std::uint64_t before = support::bytes_allocated().value_or(0);
    for (const auto& [bytes, sender] : events_)
      EXPECT_TRUE(collector.reader.add(bytes_of(bytes), *sender));
    collector.selectors[0]->run(collector.reader.take(), sink);
    return support::bytes_allocated().value_or(0) - before;
  }

  void expect(std::initializer_list<std::pair<const char*, Positions>> cases) const {
    for (const auto& [filter, wanted] : cases) EXPECT_EQ(select(filter), wanted) << filter;
  }

  [[nodiscard]] std::string refusal(const std::string& filter) const {
    const Result<Rule> rule = compile(*schema, filter);
    return rule ? "accepted" : rule.error().message;
  }

  const schemas::SchemaPtr schema;

 private:
  std::vector<schemas::BindingPtr> senders_{schema->declared};
  std::deque<std::pair<std::string, const schemas::Binding*>> events_;
};

ndr::FormatPtr format_in(std::string_view name, std::string_view idl) {
  return must(must(idl::Document::parse(idl, "sender.idl")).declare(name)).format;
}

const Channel& books() {
  static const Channel channel = [] {
    Channel made{"md::Book", R"(
      module risk { enum Action { SELL, HOLD }; const long DEPTH = 9; };
      module md {
        const long DEPTH = 2; const long FLOOR = -3; const double TWO = 2.0;
        const string HOME = "XN"; const boolean YES = TRUE;
        enum Side { BUY, SELL }; const Side USUAL = SELL;
        struct Level { @decimal(4) int64 price; uint32 size; };
        struct Book { @key string symbol; char venue[12]; Side side; risk::Action action;
                      boolean open; Level best; int16 m[2][3]; sequence<Level> depth;
                      @optional long limit; };
      };)"};
    made.send(R"({"symbol":"AAPL","venue":"XN","side":"BUY","action":"SELL","open":true,"limit":0,)"
              R"("best":{"price":10.125,"size":1},"m":[[0,0,0],[0,0,-3]],"depth":[]})");
    made.send(
        R"({"symbol":"AAPL ","venue":"NASDAQ OMX","side":"SELL","action":"HOLD","open":false,)"
        R"("best":{"price":10.25,"size":2},"m":[[0,0,0],[0,0,7]],"depth":[{"price":1,"size":0},)"
        R"({"price":1,"size":1},{"price":-1,"size":2}]})");
    return made;
  }();
  return channel;
}

TEST(Paths, ReachIntoStructsArraysAndSequences) {
  books().expect({{"side == md::SELL && best.price > 10.125 && depth[2].size == 2", {1}},
                  {"this->m[1][2] == -3 && input.best.size == 1", {0}},
                  {"depth[md::DEPTH].price < depth[md::DEPTH - 1].price", {1}},
                  {"has(best) && has(depth) && has(m[1])", {0, 1}},
                  {"has(depth[2])", {1}},
                  {"!has(depth[0].size)", {0}},
                  {"depth[3].size == 0 || depth[3].size != 0 || depth[16000000].size > 0", {}},
                  {"limit == 0", {0}},
                  {"limit != 1 || !has(limit)", {0, 1}}});
}

TEST(Names, StandForEnumeratorsAndConstants) {
  for (const char* name :
       {"SELL", "md::SELL", "Side::SELL", "md::Side::SELL", "::md::SELL", "1", "'SELL'", "USUAL"}) {
    EXPECT_THAT(books().select(fmt::format("side == {}", name)), ElementsAre(1)) << name;
  }
  books().expect({{"action == SELL", {0}},
                  {"BUY == side", {0}},
                  {"side not in (BUY)", {1}},
                  {"m[1][2] == FLOOR && venue == HOME && open == YES", {0}},
                  {"best.size / TWO == 0.5", {0}},
                  {"open", {0}},
                  {"!open && open == false && true != open", {1}}});
}

TEST(Names, MistakesAreNamedWithTheNearestAndAColumn) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"best.prize > 1", "best has no field 'prize'; did you mean 'price'?"},
      {"depth[0].sise > 1", "^~~~ column 10"},
      {"price > 1", "did you mean 'best.price'?"},
      {"side == SEL", "md::Side has no value 'SEL'; did you mean 'SELL'?"},
      {"side == ''", "md::Side has no value ''"},
      {"side == HOLD", "cannot compare side (enum md::Side) with HOLD (enum risk::Action)"},
      {"SELL == side", "write its scope too"},
      {"limit == DEPTH", "'DEPTH' may be md::DEPTH or risk::DEPTH"},
      {"limit == md::FLOR", "has no constant 'md::FLOR'; did you mean 'FLOOR'?"},
      {"limit == md::", "expected a name"},
      {"best == 1", "cannot compare best (a struct)"},
      {"depth.size > 1", "pick an element first"},
      {"limit.x > 1", "limit (an integer) has no fields"},
      {"venue[0] == 'X'", "venue (text) has no elements"},
      {"m[2][0] > 1", "an index of m is from 0 to 1"},
      {"depth[-1].size > 1", "is from 0 to"},
      {"depth[limit].size > 1", "expected a constant integer"},
      {"m[0][0 > 1", "expected ']'"},
      {"limit == true", "cannot compare"}};
  for (const auto& [filter, message] : cases) {
    EXPECT_THAT(books().refusal(filter), HasSubstr(message)) << filter;
  }
  const Channel deep{"T", "struct T { octet a[1][1][1][1][1]; };"};
  EXPECT_THAT(deep.refusal("a[0][0][0][0][0] == 1"), HasSubstr("at most 4 indices"));
}

TEST(Text, TrailingSpacesCountOnlyInAString) {
  books().expect({{"symbol == 'AAPL'", {0}},
                  {"symbol in ('AAPL ', '')", {1}},
                  {"symbol > 'AAPL'", {1}},
                  {"venue == 'NASDAQ OMX  '", {1}},
                  {"venue != 'NASDAQ O' && venue not in ('XN', 'AAPL')", {1}},
                  {"symbol == 'AAPL' && symbol == 'MSFT'", {}}});
}

TEST(Text, ALetterThatIsStoredAsLatin1IsFoundAsItWasWritten) {
  Channel channel{"T", "struct T { char one; char two[2]; };"};
  channel.send(R"({"one":"é","two":"é"})");
  channel.expect({{"one == 'é' && two == 'é'", {0}}});
}

TEST(Text, ListsOfStringsAreIndexed) {
  std::string list = "'AAPL'";
  for (int i = 0; i < 8000; ++i) list += fmt::format(", 'a rather long name {}'", i);
  for (const std::string& filter : {"symbol in (" + list + ")", "symbol not in (" + list + ")"}) {
    const Rule rule = must(compile(*books().schema, filter));
    EXPECT_THAT(rule.terms[0].at(0).residuals, IsEmpty());
    EXPECT_EQ(books().select(filter).size(), 1);
  }
}

TEST(Floats, CompareByValueAndNaNIsUnknown) {
  Channel channel{"T", "struct T { double d; float f; uint64 n; @decimal(4) int32 price; };"};
  for (const char* value : {"0.1", "-0.0", "\"NaN\"", "\"-Infinity\"", "9007199254740992"}) {
    channel.send(fmt::format(R"({{"d":{0},"f":{0},"n":9007199254740993,"price":0.1}})", value));
  }
  channel.expect({{"d == 0.1 && f == 0.1 && d == price", {0}},
                  {"d == f", {1, 3, 4}},
                  {"d == 0 && f >= 0 && f <= -0.0", {1}},
                  {"d != 0.1", {1, 3, 4}},
                  {"!(f > 0)", {1, 3}},
                  {"d not in (0, 0.1) || d + 1 != 0", {0, 1, 3, 4}},
                  {"has(d) && has(f)", {0, 1, 2, 3, 4}},
                  {"d < -1e300 && f < -1e300", {3}},
                  {"d < n && d > 1 && n < 1e300", {4}},
                  {"abs(d * -10) % 2 == 1", {0}},
                  {"1 / d != 5", {0, 3, 4}},
                  {"d * 1e300 > 0", {0}}});
  EXPECT_THAT(channel.refusal("d & 1"), HasSubstr("expected an integer, found d (a float)"));
}

TEST(Floats, LiteralsRoundAsTheStandardLibrarysDo) {
  std::mt19937_64 random{1};
  for (int i = 0; i < 20'000; ++i) {
    const std::string text = fmt::format("{}e-{}", random() >> random() % 64, random() % 38);
    double wide = 0;
    float narrow = 0;
    std::from_chars(text.data(), text.data() + text.size(), wide);
    std::from_chars(text.data(), text.data() + text.size(), narrow);
    ASSERT_EQ(nearest_real<double>(parse_number(text).value()), wide) << text;
    ASSERT_EQ(nearest_real<float>(parse_number(text).value()), narrow) << text;
  }
}

TEST(Zones, TimesOfDayFollowDaylightSaving) {
  Channel channel{"T", R"(struct T { @time(ms) @zone("America/New_York") int64 at;
                                     @time(s) @zone("Asia/Kolkata") uint64 since; };)"};
  // In UTC: 14:30 on 6 March 2026, 13:30 on 9 March, then 06:59:59 and 07:00 on 8 March, 05:30 and
  // 06:30 on 1 November, a second before 1970, and 13:30 on 1 July 2100.
  for (const std::int64_t at : {1'772'807'400L, 1'773'063'000L, 1'772'953'199L, 1'772'953'200L,
                                1'793'511'000L, 1'793'514'600L, -1L, 4'118'131'800L}) {
    channel.send(
        fmt::format(R"({{"at":{},"since":{}}})", at * 1000, static_cast<std::uint64_t>(at)));
  }
  channel.expect({{"at == 09:30", {0, 1, 7}},
                  {"at between 01:59:59 and 03:00", {2, 3}},
                  {"at == 01:30", {4, 5}},
                  {"at == 18:59:59", {6}},
                  {"since == 20:00", {0}}});
}

TEST(Zones, IexTopsKeepsNewYorksTime) {
  Channel channel{"iex_tops", ""};
  for (const char* second : {"1783949399", "1783949400"}) {
    channel.send(fmt::format(R"({{"type":"Q","flags":0,"timestamp":{}000000000,"symbol":"ZIEXT",)"
                             R"("bid_size":1,"bid_price":9.95,"ask_price":10,"ask_size":1}})",
                             second));
  }
  channel.expect({{"type == 'Q' && timestamp >= 09:30:00", {1}},
                  {"symbol == 'ZIEXT' && ask_price - bid_price <= 0.05", {0, 1}}});
}

TEST(Worker, MatchesTheWholeLanguageWithoutTheHeap) {
  if (!support::bytes_allocated()) GTEST_SKIP() << "this build has no jemalloc";
  Channel channel{"T", R"(struct T { @time(s) @zone("Europe/Paris") int64 at;
                                     string s; sequence<double> v; };)"};
  channel.send(R"({"at":99999999999,"s":"a string that is too long to lie inline","v":[1,2]})");
  const std::string filter =
      "at > 00:00 && s in ('a string that is too long to lie inline', '') && s < 'b' && v[1] * 2 "
      "== 4 && s like '%too%' && s matches 'l.e' && s under '*' && count(!has(s{1}), 1s) == 1";
  EXPECT_EQ(channel.heap_used_by(filter), 0);
  EXPECT_THAT(channel.select(filter), ElementsAre(0));
}

TEST(Unions, BranchesOfAnyDepthAreReadOnlyWhenChosen) {
  Channel channel{"T", R"(
    struct Limit { int64 price; };
    union Terms switch (short) { case -1: Limit limit; default: double slippage; };
    struct T { Terms terms; sequence<Terms> legs; };)"};
  channel.send(R"({"terms":-1,"price":5,"legs":[{"_d":3,"slippage":0.5}]})");
  channel.send(R"({"terms":0,"slippage":0,"legs":[{"_d":-1,"limit":{"price":0}}]})");
  channel.expect({{"price >= 0 && legs[0].slippage >= 0", {0}},
                  {"slippage >= 0 && legs[0].limit.price >= 0", {1}},
                  {"has(price) && has(legs[0].limit)", {}}});
}

TEST(Unions, ADefaultBranchHasItsRoleAndItsLength) {
  Channel channel{"T", R"(
    union Body switch (char) { case 'a': long x; case 'b': default: @status int64 y; };
    @packed struct T { char type; short n; @switch(type) Body body; };)"};
  for (const char* json : {R"({"type":"a","n":1,"x":1})", R"({"type":"b","n":1,"y":1})",
                           R"({"type":"z","n":1,"y":1})"}) {
    channel.send(json);
  }
  channel.expect({{"y == 1", {1, 2}}});
  EXPECT_THAT(channel.select("n == 2", {.include_status = true}), ElementsAre(1, 2));
  EXPECT_EQ(channel.schema->declared->layout_of(bytes_of("z12345")), nullptr);
}

TEST(Unions, AFieldOfTwoTypesCanOnlyBeAskedFor) {
  using namespace ndr::shapes;
  const ndr::FormatPtr format =
      format_of(record({{"on", unsigned_int(1)},
                        {.name = "x", .shape = string(), .on = "on", .labels = {1}},
                        {.name = "x", .shape = real(8), .on = "on", .labels = {2}}}));
  const schemas::SchemaPtr schema = must(schemas::make_schema({.format = format}));
  EXPECT_TRUE(compile(*schema, "has(x)"));
  EXPECT_THAT(compile(*schema, "x > 1").error().message, HasSubstr("in different branches"));
}

TEST(Senders, MayDeriveFromTheSchemaAndLeaveOutALength) {
  using namespace ndr::shapes;
  constexpr std::string_view kIdl = "struct T { long n; }; struct More : T { string note; };";
  Channel channel{"T", kIdl};
  channel.add_sender(format_in("More", kIdl));
  channel.send(R"({"n":5,"note":"five"})");
  channel.expect({{"n == 5", {0}}});

  const ndr::FormatPtr counted = format_of(record(
      {{"n", unsigned_int(4)}, {.name = "v", .shape = sequence(real(8)), .counted_by = "n"}}));
  const schemas::SchemaPtr schema = must(schemas::make_schema({.format = counted}));
  const schemas::BindingPtr sender = must(schemas::bind(
      *schema, format_of(record({{"v", sequence(real(4), 0, 1)}}), {std::endian::big, 4, 1}), {}));
  const std::string event{"\0\0\0\5\2........", 13};
  Collector collector{*schema, {}, {&sender, 1}};
  collector.subscribe({"n == 2"});
  ASSERT_TRUE(collector.add(event, *sender));
  collector.run();
  EXPECT_THAT(collector.got[0], ElementsAre(0));
}

std::string orders_idl(std::string_view annotations, std::string_view name, std::string_view id) {
  return fmt::format(R"(
    struct Add {{ {2} id; {2} left; {1}; }}; struct Move {{ {2} id; {2} left; {2} next; }};
    struct Halt {{ {1}; }}; struct End {{ {2} id; }};
    enum Step {{ ADD, MOVE, END, HALT }};
    union Body switch (Step) {{ case ADD: @opens Add a; case MOVE: @replaces Move m;
                               case END: @closes End e; case HALT: @status Halt h; }};
    {0} @lookup(field = name, by = key)
    @life_cycle(name = order, id = id, quantity = left, successor = next)
    struct T {{ Step step; @key uint16 key; @switch(step) Body body; }};)",
                     annotations, name, id);
}

TEST(Senders, ShareTheLookupAndTheFollowedOrders) {
  Channel channel{"T", orders_idl("", "char name[8]", "uint64")};
  channel.send(R"({"step":"ADD","key":258,"id":1,"left":9,"name":"AAPL"})");
  channel.add_sender(format_in("T", orders_idl("@big_endian @packed", "char name[5]", "uint16")));
  channel.send(R"({"step":"MOVE","key":258,"id":1,"left":9,"next":2})");
  channel.send(R"({"step":"HALT","key":3,"name":"MSFT"})");
  channel.add_sender(format_in("T", orders_idl("", "string<6> name", "uint32")));
  channel.send(R"({"step":"END","key":3,"id":7})");
  channel.send(R"({"step":"HALT","key":258,"name":"AAPL "})");
  channel.send(R"({"step":"END","key":258,"id":2})");
  channel.expect({{"name == 'AAPL'", {0, 1, 4, 5}}, {"name == 'MSFT' && step == END", {3}}});
  EXPECT_THAT(channel.select("step == ADD", {.follow = "order"}), ElementsAre(0, 1, 5));
  EXPECT_THAT(channel.select("name == 'AAPL' && step == ADD", {.include_status = true}),
              ElementsAre(0, 4));
}

}  // namespace
}  // namespace penstock::matcher
