#include "schemas/ndr/json.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "schemas/ndr/check.h"
#include "schemas/ndr/json_lines.h"
#include "tests/support/formats.h"
#include "tests/support/must.h"

namespace penstock::ndr {
namespace {

using namespace shapes;
using namespace std::string_literals;
using testing::HasSubstr;

const std::vector<Abi> kAbis{{}, {std::endian::big, 4, 4}, {std::endian::big, 8, 1}};

Result<std::string> event_of(const FormatPtr& format, std::string_view json,
                             const Conventions& conventions = {}) {
  JsonLines lines{format, conventions};
  lines.feed(bytes_of(json));
  lines.finish();
  TRY_ASSIGN(const std::optional<Bytes> event, lines.next());
  EXPECT_TRUE(check(*format, event.value())) << json;
  return std::string{text_of(event.value())};
}

std::string print(const FormatPtr& format, std::string_view event,
                  Printer::Style style = Printer::Style::kJson, Printer::Addition addition = {}) {
  std::string out;
  Printer{format, style}.append(out, bytes_of(event), addition);
  return out;
}

/// The line as it is printed after being read, or why it is refused. Every layout must agree.
std::string echo(const Shape& shape, std::string_view json) {
  std::vector<std::string> echoes;
  for (const Abi& abi : kAbis) {
    const FormatPtr format = format_of(shape, abi);
    const Result<std::string> event = event_of(format, json);
    echoes.push_back(event ? print(format, *event) : event.error().message);
  }
  EXPECT_THAT(echoes, testing::Each(echoes.front()));
  return echoes.front();
}

/// Pairs of a value given for a field of this shape, and the value printed or the refusal.
void expect_values(const Part& field, const std::vector<std::array<const char*, 2>>& cases) {
  const Shape shape = record({field});
  for (const auto& [given, wanted] : cases) {
    const std::string got = echo(shape, R"({"x":)"s + given + "}");
    const std::string start = got.starts_with('{') ? R"({"x":)" : "line 1: field 'x': ";
    EXPECT_EQ(got, start + wanted + (got.starts_with('{') ? "}" : "")) << given;
  }
}

Shape book() {
  const Shape level = record({{"price", signed_int(8, 4)}, {"venue", string()}}, "md::Level");
  return record({{"symbol", string()},
                 {"grid", array(array(signed_int(2), 2), 2)},
                 {"depth", sequence(level)},
                 {"rows", sequence(sequence(boolean()))},
                 {.name = "note", .shape = string(), .is_optional = true}},
                "md::Book");
}

Shape message() {
  return record({{"type", text(1)},
                 {.name = "size", .shape = unsigned_int(2), .on = "type", .labels = {'A', 'F'}},
                 {.name = "stock", .shape = text(4), .on = "type", .labels = {'A', 'F'}},
                 {.name = "size", .shape = unsigned_int(1), .on = "type", .labels = {'X'}}});
}

TEST(Json, IntegersAreExact) {
  expect_values({"x", unsigned_int(8)},
                {{"18446744073709551615", "18446744073709551615"},
                 {"1.8446744073709551615e19", "18446744073709551615"},
                 {"1200e-2", "12"},
                 {"-0.0", "0"},
                 {"0e99999999999999999999", "0"},
                 {"1e-99999999999999999999", "1e-99999999999999999999 is not a whole number"},
                 {"1.5", "1.5 is not a whole number"},
                 {"1e300", "1e300 is outside the range 0 to 18446744073709551615"},
                 {"-1", "-1 is outside the range 0 to 18446744073709551615"},
                 {"\"1\"", "expected a number, not the string \"1\""},
                 {"null", "expected a number, not null"}});
  expect_values(
      {"x", signed_int(3)},
      {{"-8388608", "-8388608"}, {"8388608", "8388608 is outside the range -8388608 to 8388607"}});
}

TEST(Json, DecimalsAreExact) {
  expect_values({"x", signed_int(8, 4)}, {{"-922337203685477.5808", "-922337203685477.5808"},
                                          {"-0.07", "-0.0700"},
                                          {"1E+2", "100.0000"},
                                          {"0.100000000000000000000000", "0.1000"},
                                          {"0.10005", "0.10005 has more than 4 decimal places"}});
  expect_values({"x", unsigned_int(1, 1)}, {{"25.6", "25.6 is outside the range 0.0 to 25.5"}});
}

TEST(Json, FloatsKeepTheirValues) {
  expect_values({"x", real(8)}, {{"0.1", "0.1"},
                                 {"2", "2.0"},
                                 {"-0.0", "-0.0"},
                                 {"5e-324", "5e-324"},
                                 {"\"NaN\"", "\"NaN\""},
                                 {"\"-Infinity\"", "\"-Infinity\""},
                                 {"\"1\"", "expected a number, not the string \"1\""}});
  expect_values({"x", real(4)},
                {{"0.1", "0.1"}, {"-1e-60", "-0.0"}, {"1e39", "1e39 is too large for a float"}});
}

TEST(Json, EnumsAreNamesAndBooleansAreNotNumbers) {
  expect_values({"x", enumeration({{"BUY", 0}, {"SELL", -2}}, 1)},
                {{"\"SELL\"", "\"SELL\""},
                 {"-2", "\"SELL\""},
                 {"7", "7"},
                 {"128", "128 is outside the range -128 to 127"},
                 {"\"sell\"", "the enum has no value 'sell'; did you mean 'SELL'?"},
                 {"\"WAIT\"", "the enum has no value 'WAIT'; use BUY, SELL"}});
  expect_values({"x", boolean()}, {{"true", "true"}, {"1", "expected true or false, not 1"}});
}

TEST(Json, TextMustFit) {
  expect_values({"x", text(4)}, {{R"("AB ")", R"("AB")"},
                                 {R"("A\u0000B")", R"("A\u0000B")"},
                                 {R"("Zü")", R"("Zü")"},
                                 {R"("NASDAQ")", R"("NASDAQ" has 6 bytes, and at most 4 fit)"}});
  expect_values({"x", text(1)}, {{R"("é")", R"("\u00e9")"}});
  expect_values({"x", string(6)}, {{R"("")", R"("")"},
                                   {R"("\u001b\"\u009b\n")", R"("\u001b\"\u009b\n")"},
                                   {R"("Zürich")", R"("Zürich" has 7 bytes, and at most 6 fit)"},
                                   {R"("\u0000")", "a string cannot hold a NUL character"}});
}

TEST(Json, LengthsMustFit) {
  expect_values({"x", array(real(4), 2)}, {{"[1]", "expected 2 elements, not 1"},
                                           {"{}", "expected an array, not an object"}});
  expect_values({"x", sequence(text(1), 1)},
                {{"[]", "[]"}, {R"(["a","b"])", "it has 2 elements, and at most 1 fit"}});
  std::string many = R"({"x":[0)";
  for (int i = 0; i < 16; ++i) many += ",0";
  EXPECT_THAT(echo(record({{"x", sequence(unsigned_int(1), 16)}}), many + "]}"),
              HasSubstr("17 elements"));
  const Shape big = record({{"x", sequence(text(1 << 20))}});
  many = R"({"x":["")";
  for (int i = 0; i < 15; ++i) many += R"(,"")";
  EXPECT_EQ(echo(big, many + "]}"), "line 1: field 'x': it makes the event larger than 16 MiB");
}

TEST(Json, BitFieldsShareTheirBytes) {
  const Shape shape = record({{"a", signed_int(2), 3}, {"b", boolean(), 1}, {"c", boolean(), 1}});
  EXPECT_EQ(echo(shape, R"({"a":-4,"b":false,"c":true})"), R"({"a":-4,"b":false,"c":true})");
  EXPECT_THAT(echo(shape, R"({"a":4,"b":false,"c":true})"), HasSubstr("range -4 to 3"));
}

TEST(Json, KeysComeInAnyOrder) {
  EXPECT_EQ(echo(book(), R"({"rows":[[true],[]],"note":null,"depth":[{"venue":"X","price":1}],)"
                         R"("grid":[[1,2],[3,4]],"symbol":"A"})"),
            R"({"symbol":"A","grid":[[1,2],[3,4]],"depth":[{"price":1.0000,"venue":"X"}],)"
            R"("rows":[[true],[]]})");
}

TEST(Json, ErrorsNameThePath) {
  const std::string start = R"({"symbol":"A","grid":[[1,2],[3,4]],"rows":[],"depth":[)";
  const auto error = [&](const char* rest) { return echo(book(), start + rest).substr(8); };
  EXPECT_EQ(error(R"({"price":1,"venue":""},{"price":1}]})"),
            "field 'depth[1].venue': it is missing, and is not optional");
  EXPECT_EQ(error(R"({"prise":1,"venue":""}]})"),
            "field 'depth[0].prise': md::Level has no such field; did you mean 'price'?");
  EXPECT_EQ(error(R"(],"rows":[]})"), "field 'rows': it is given twice");
  EXPECT_EQ(error(R"(],"\u001b":1})"), "field '\\u001b': md::Book has no such field");
  EXPECT_EQ(error(R"(7,{}]})"), "field 'depth[0]': expected an object, not 7");
  EXPECT_EQ(error(R"({"price":NaN}]})"),
            "field 'depth[0].price': bad JSON at column 64: invalid literal");
  EXPECT_THAT(error(R"({"price":1e999}]})"), HasSubstr("1e999 is too large"));
}

TEST(Json, ASequenceAgreesWithWhatCountsIt) {
  const Shape shape = record({{"n", signed_int(1)},
                              {.name = "a", .shape = sequence(real(8)), .counted_by = "n"},
                              {.name = "b", .shape = sequence(string()), .counted_by = "n"}});
  EXPECT_EQ(echo(shape, R"({"a":[1],"b":["x"]})"), R"({"n":1,"a":[1.0],"b":["x"]})");
  EXPECT_THAT(echo(shape, R"({"n":1,"a":[],"b":[]})"), HasSubstr("0 elements, but 'n' is 1"));
  EXPECT_THAT(echo(shape, R"({"a":[1],"b":[]})"), HasSubstr("shares its length with 'b'"));
}

TEST(Json, ABitFieldBesideACountIsNoCount) {
  Description description =
      describe(record({{"n", unsigned_int(1)},
                       {.name = "flags", .shape = unsigned_int(4), .bits = 3},
                       {.name = "x", .shape = sequence(real(8)), .counted_by = "n"}}));
  Member& flags = description.types.back().members.at(1);
  flags.offset = 0;  // as C packs it
  flags.bit_offset = 8;
  const std::string line = R"({"n":1,"flags":5,"x":[1.0]})";
  const FormatPtr format = must(Format::make(description));
  EXPECT_EQ(print(format, must(event_of(format, line))), line);
}

TEST(Json, TheDiscriminatorChoosesTheKeys) {
  EXPECT_EQ(echo(message(), R"({"size":300,"stock":"A","type":"F"})"),
            R"({"type":"F","size":300,"stock":"A"})");
  EXPECT_EQ(echo(message(), R"({"type":"?"})"), R"({"type":"?"})");
  EXPECT_THAT(echo(message(), R"({"type":"X","size":300})"), HasSubstr("range 0 to 255"));
  EXPECT_EQ(echo(message(), R"({"type":"X","size":1,"stock":"A"})"),
            "line 1: field 'stock': it is not in the branch that 'type' chooses");
}

TEST(Json, AFeedsEventIsAsItsExchangeWouldSendIt) {
  const FormatPtr format = format_of(message(), {std::endian::big, 8, 1});
  const Conventions feed{.is_feed = true, .looked_up = "stock"};
  EXPECT_EQ(must(event_of(format, R"({"type":"A","size":258,"stock":"GE"})", feed)), "A\1\2GE  ");
  const std::string cancel = print(format, "X\7", Printer::Style::kJson, {"stock", "GE"});
  EXPECT_EQ(cancel, R"({"type":"X","size":7,"stock":"GE"})");
  EXPECT_EQ(must(event_of(format, cancel, feed)), "X\7");
  EXPECT_EQ(print(format, "A\1\2G"), R"({"type":"A","size":258})");
  EXPECT_EQ(print(format, ""), "{}");
}

TEST(Json, WordsAreForPeople) {
  Shape time = signed_int(8);
  time.type.tick = std::chrono::milliseconds{1};
  Shape moment = time;
  moment.type.zone = "America/New_York";
  const FormatPtr format = format_of(record(
      {{"at", array(time, 2)}, {"on", moment}, {"in", record({{"a", sequence(string())}})}}));
  const std::string event = must(
      event_of(format, R"({"at":[34200500,-1],"on":1783944000001,"in":{"a":["A","","\u001b"]}})"));
  EXPECT_EQ(
      print(format, event, Printer::Style::kWords),
      R"(at=[09:30:00.500000000 -1] on=2026-07-13T12:00:00.001000000Z in={a=[A "" "\u001b"]})");
}

TEST(Json, AnyBytesArePrintedSoThatTheyReadBack) {
  const FormatPtr format = format_of(record({{"text", text(3)},
                                             {"letter", text(1)},
                                             {"single", real(4)},
                                             {"twice", real(8)},
                                             {"price", signed_int(8, 18)},
                                             {"side", enumeration({{"BUY", 0}}, 1)}}));
  std::mt19937 random{1};
  std::string event(format->root().size, '\0');
  for (int round = 0; round < 20'000; ++round) {
    for (char& byte : event) byte = static_cast<char>(random());
    const std::string line = print(format, event);
    const std::string again = must(event_of(format, line));
    ASSERT_EQ(print(format, must(event_of(format, print(format, again)))), print(format, again));
    const std::size_t numbers = line.find("\"letter\"");
    ASSERT_THAT(print(format, again), testing::EndsWith(line.substr(numbers)));
  }
}

}  // namespace
}  // namespace penstock::ndr
