#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "matcher/explain.h"
#include "matcher/language/parser.h"
#include "schemas/catalog.h"
#include "tests/matcher/reference.h"
#include "tests/matcher/select.h"
#include "tests/support/events.h"
#include "tests/support/formats.h"

namespace penstock::matcher {
namespace {

using support::encode;
using support::itch;
using ::testing::HasSubstr;

const std::vector<std::string>& sample() {
  static const std::vector events{encode(itch(), 'A',
                                         {{"locate", 7},
                                          {"timestamp", 34'200'500'000'000},
                                          {"order_ref", -1},
                                          {"side", "B"},
                                          {"shares", 250},
                                          {"stock", "BRK.A"},
                                          {"price", 1'000}})};
  return events;
}

/// Checks the evaluator, and that the index passes the sample just when the filter is true.
void expect_all(Truth wanted, std::initializer_list<std::string> filters) {
  for (const std::string& text : filters) {
    Collector collector{itch()};
    collector.subscribe({text});
    collector.play(sample());
    EXPECT_EQ(Reference(itch(), text).truth(collector.seen, 0), wanted) << text;
    EXPECT_EQ(collector.got[0].size(), wanted == Truth::kTrue ? 1 : 0) << text;
  }
}

std::string refusal(const std::string& filter, RuleOptions options = {}) {
  const Result<Rule> rule = compile(itch(), filter, options);
  return rule ? "accepted" : rule.error().message;
}

std::string joined(std::size_t count, std::string_view pattern, std::string_view separator) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) {
    text += fmt::format("{}{}", i == 0 ? "" : separator, fmt::format(fmt::runtime(pattern), 2 * i));
  }
  return text;
}

TEST(Language, TakesCAndSqlSpellings) {
  expect_all(
      Truth::kTrue,
      {"", " \n", "TRUE", "side = 'B' AnD stock == \"BRK.A\"", "type <> 'F'", "250 == shares",
       "this->shares >= 250 && input.shares <= 250", "not shares > 250 or false",
       "shares in (1, 250)", "stock NOT IN ('A', 'BRK')", "shares between 250 and 250",
       "shares not between 251 and 300 and side = 'B'", "has(price) && !has(match)",
       "shares > 1 /* why */ // and why", "true || false && false"});
}

TEST(Language, NumbersCompareByExactValue) {
  expect_all(
      Truth::kTrue,
      {"price == 0.1", "price == .10000", "price < 0.10005", "price > 0.09995", "price == 1e-1",
       "shares == 250.0", "shares < 250.5", "shares > -1", "shares == 0xFA", "shares == 2.5E+2",
       "order_ref == 18446744073709551615", "order_ref < 18446744073709551616",
       "order_ref > 0.00000000000000000000000000000000000001", "price < 1e38"});
  expect_all(Truth::kFalse, {"price == 0.10005", "price > 0.1", "price >= 0.10001", "shares < 0"});
}

TEST(Language, ArithmeticIsExactExceptThatIntegersTruncate) {
  expect_all(Truth::kTrue, {"price * shares == 25", "price / 3 * 3 == price", "shares / 100 == 2",
                            "-shares / 100 == -2", "shares / 100.0 == 2.5", "-shares % 100 == -50",
                            "price % 0.03 == 0.01", "1 + 2 * 3 == 7", "10 - 3 - 2 == 5",
                            "abs(100 - shares) == 150", "shares & 0x2", "shares & 6 == 2",
                            "!(shares & 1)", "(shares | 1) ^ 3 == 248", "shares >> 1 << 2 == 500",
                            "~shares == -251", "order_ref + 1 > order_ref"});
}

TEST(Language, TextIgnoresTrailingPaddingButNotCase) {
  expect_all(Truth::kTrue, {"stock == 'BRK.A   '", "stock > 'BRK'", "stock < 'BRK.A   X'",
                            "stock != 'brk.a'", "side < stock", "'it''s' == \"it\\'s\""});
  expect_all(Truth::kFalse, {"stock == 'BRK'", "stock == 'BRK.A   X'", "side == 'BUY'"});
}

TEST(Language, TimesOfDayAreTakenModuloADay) {
  expect_all(Truth::kTrue, {"timestamp == 09:30:00.5", "timestamp between 9:30 and 09:30:01",
                            "24:00:00 > timestamp", "timestamp < 09:30:00.500000001"});
  const std::vector tomorrow{encode(itch(), 'S', {{"timestamp", 90'000'000'000'000}})};
  Collector collector{itch()};
  collector.subscribe({"timestamp == 01:00:00"});
  collector.play(tomorrow);
  EXPECT_EQ(collector.got[0].size(), 1);
}

TEST(Language, WhatCannotBeKnownIsUnknown) {
  expect_all(Truth::kUnknown,
             {"match > 5", "!(match > 5)", "match != 5", "match not in (5)", "match > 5 && true",
              "match > 5 || match <= 5", "1 / (shares - 250) > 0", "!(shares % 0 == 0)",
              "1 / 0 == 1", "order_ref * order_ref > 0", "1 << shares > 0"});
  expect_all(Truth::kTrue, {"match > 5 || side == 'B'", "!(match > 5 && side == 'S')"});
}

TEST(Language, AMistakeIsShownWithItsColumn) {
  EXPECT_EQ(refusal("price > 1 && stok == \"AAPL\""),
            "itch50 has no field 'stok'; did you mean 'stock'?\n"
            "  price > 1 && stok == \"AAPL\"\n"
            "               ^~~~ column 14");
}

TEST(Language, MistakesAreNamed) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"stock = AAPL", "as in \"AAPL\""},
      {"STOCK = 'A'", "'STOCK'; did you mean 'stock'?"},
      {"volume > 1", "the nearest is"},
      {"price = 'abc'", "cannot compare price (a decimal) with 'abc' (text)"},
      {"stock in ('A', 5)", "with 5 (an integer)"},
      {"stock + 1 > 2", "expected a number, found stock (text)"},
      {"price & 1", "expected an integer"},
      {"price", "expected a condition"},
      {"shares > 09:30:00", "takes a time field"},
      {"timestamp > 09:61:00", "not a time of day"},
      {"timestamp > 24:00:01", "not a time of day"},
      {"shares > 10k", "'10k' is not a number"},
      {"shares > 1,000", "found ','"},
      {"(price > 1", "expected ')', found the end"},
      {"stock == \"AAPL", "never closed"},
      {"stock == “AAPL”", "straight quotes"},
      {"1 < shares < 3", "found '<'"},
      {"shares in ()", "expected a field or a value"},
      {"sqrt(shares) > 1", "no function 'sqrt'"},
      {"has(1)", "takes a field"},
      {"shares > 1 &&\n price >", "line 2, column 9"}};
  for (const auto& [filter, message] : cases) EXPECT_THAT(refusal(filter), HasSubstr(message));
}

TEST(Language, ATimeOfDayNeedsTicksThatMakeUpASecond) {
  ndr::shapes::Shape minutes = ndr::shapes::signed_int(8);
  minutes.type.tick = std::chrono::minutes{1};
  const schemas::SchemaPtr schema =
      schemas::make_schema({.format = format_of(ndr::shapes::record({{"at", minutes}}))}).value();
  EXPECT_THAT(parse(*schema, "at >= 09:30:00").error().message, HasSubstr("make up a second"));
}

TEST(Language, ExplainsLongTextAndRemembersItWithoutAnOrder) {
  const schemas::SchemaPtr schema = schemas::open_schema("T", "struct T { string s; };").value();
  const Explanation explained = explain(*schema, "s not in ('a', 'b')", {}).value();
  EXPECT_EQ(explained.terms.at(0).at(0).test, R"(s is not "a" and 1 more)");
  EXPECT_THAT(parse(*schema, "s{0..3} < 'm'").error().message, HasSubstr("has no order"));
}

TEST(Language, EverySizeHasALimit) {
  EXPECT_THAT(refusal(joined(1250, std::string(190, '~') + "shares{{0..255}}>0", "&&")),
              HasSubstr("at most 1000000 operations"));
  EXPECT_THAT(refusal(std::string(kMaxFilterLength + 1, ' ')), HasSubstr("the limit is"));
  for (const std::string& deep :
       {std::string(100'000, '('), std::string(100'000, '!') + "true", joined(50'000, "not", " "),
        joined(20'000, "shares", "+") + ">1", joined(50'000, "abs(", "")}) {
    EXPECT_THAT(refusal(deep), HasSubstr("200 levels"));
  }
  EXPECT_THAT(refusal(joined(5'000, "shares * 2 == {}", "||")), HasSubstr("too costly"));
  EXPECT_THAT(refusal(joined(100, "shares", "+") + " in (" + joined(9'000, "{}", ",") + ")"),
              HasSubstr("at most 1000000 operations"));
}

TEST(Language, LongListsAndProductsDoNotBlowUp) {
  const std::string product = joined(100, "(shares > {0} || price < {0})", "&&");
  expect_all(Truth::kTrue, {"shares in (" + joined(30'000, "{}", ",") + ")",
                            "locate not in (" + joined(30'000, "{}", ",") + ")", product});
  EXPECT_LE(compile(itch(), product)->terms[0].size(), kMaxProductTerms);
}

TEST(Language, FollowIsRefusedIfNoAddCanMatch) {
  for (const char* filter : {"type == 'E'", "match > 0", "match % 2 == 0", "!has(price)", "false",
                             "type == 'A' && attribution == 'GSCO'", "shares > 5 && shares < 3"}) {
    EXPECT_THAT(refusal(filter, {.follow = "order"}), HasSubstr("no add can match")) << filter;
  }
  for (const char* filter : {"", "attribution == 'GSCO'", "type == 'E' || price * shares > 9"}) {
    EXPECT_EQ(refusal(filter, {.follow = "order"}), "accepted") << filter;
  }
  EXPECT_THAT(refusal("", {.follow = "trade"}), HasSubstr("itch50 has 'order'"));
}

TEST(Language, DamagedFiltersCompileOrAreRefusedWithAPlace) {
  const std::string whole =
      "not (stock in ('A', \"B\") and abs(price * -shares % 7) between 1.5 and 0x1F) || "
      "this->timestamp >= 09:30:00.5 && !has(match) /* é */ && ~locate >> 1e2";
  for (unsigned seed = 0; seed < 5000; ++seed) {
    std::mt19937 random{seed};
    std::string text = whole;
    text.replace(random() % text.size(), random() % 9,
                 whole.substr(random() % whole.size(), random() % 9));
    text[random() % text.size()] ^= static_cast<char>(seed % 4 == 0 ? random() : 0);
    const std::string outcome = refusal(text, {.include_status = true});
    EXPECT_TRUE(outcome == "accepted" || outcome.find("column") != std::string::npos)
        << "seed " << seed;
  }
}

TEST(Number, ComparesFractionsTooLargeToCrossMultiply) {
  const Int128 big = Int128{1} << 100;
  EXPECT_TRUE(std::is_lt(compare({big - 1, big}, {big, big + 1})));
  EXPECT_TRUE(std::is_gt(compare({1 - big, big}, {-big, big + 1})));
  EXPECT_TRUE(std::is_eq(compare({3 * big, 2 * big}, {3 * (big + 1), 2 * (big + 1)})));
}

}  // namespace
}  // namespace penstock::matcher
