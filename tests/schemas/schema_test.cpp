#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "schemas/catalog.h"
#include "tests/support/events.h"

namespace penstock::schemas {
namespace {

using support::encode;
using support::itch;
using ::testing::HasSubstr;

std::string json_of(const Schema& schema, const std::string& bytes) {
  std::string json;
  append_json(json, schema,
              {.bytes = bytes_of(bytes), .layout = schema.layout_of(bytes_of(bytes))});
  return json;
}

TEST(Itch, HasEveryMessageTypeAtItsLength) {
  const std::map<std::string, int> expected{
      {"S", 12}, {"R", 39}, {"H", 25}, {"Y", 20}, {"L", 26}, {"V", 35}, {"W", 12}, {"K", 28},
      {"J", 35}, {"h", 21}, {"A", 36}, {"F", 40}, {"E", 31}, {"C", 36}, {"X", 23}, {"D", 19},
      {"U", 35}, {"P", 44}, {"Q", 40}, {"B", 19}, {"I", 50}, {"N", 20}, {"O", 48}};
  std::map<std::string, int> found;
  for (const Layout& layout : std::span{itch().layouts}.first(itch().branch_count)) {
    found[layout.tags] = layout.size;
  }
  EXPECT_EQ(found, expected);
}

TEST(Itch, AKnownTypeMayGrowButNotShrink) {
  const std::string add = encode(itch(), 'A', {});
  EXPECT_EQ(itch().layout_of(bytes_of(add + "more"))->name, "add_order");
  EXPECT_EQ(itch().layout_of(bytes_of(add.substr(0, 35))), nullptr);
  EXPECT_EQ(itch().layout_of({}), nullptr);
}

TEST(Itch, AnUnknownTypeHasTheCommonFieldsThatFit) {
  EXPECT_EQ(json_of(itch(), "z"), R"({"type":"z"})");
  EXPECT_EQ(json_of(itch(), {"z\0\7\1", 4}), R"({"type":"z","locate":7})");
  EXPECT_EQ(json_of(itch(), "z" + std::string(30, '\0')),
            R"({"type":"z","locate":0,"tracking":0,"timestamp":0})");
}

TEST(Json, NumbersAreExactAndAnyByteStaysText) {
  EXPECT_THAT(json_of(itch(), encode(itch(), 'A',
                                     {{"order_ref", -1}, {"stock", "\"\\\n\xE9"}, {"price", 7}})),
              HasSubstr(R"("order_ref":18446744073709551615,"side":"","shares":0,)"
                        R"("stock":"\u0022\u005c\u000a\u00e9","price":0.0007})"));
}

TEST(Text, ShowsTimesOfDay) {
  const std::string bytes =
      encode(itch(), 'S', {{"timestamp", 34'200'500'000'000}, {"event_code", "Q"}});
  std::string text;
  append_text(text, itch(),
              {.bytes = bytes_of(bytes), .layout = itch().layout_of(bytes_of(bytes))});
  EXPECT_EQ(text, "type=S locate=0 tracking=0 timestamp=09:30:00.500000000 event_code=Q");
}

TEST(Idl, LaysOutModulesBasesAndTypedefsWithNaturalAlignment) {
  const Schema schema = load(R"(module md { @decimal(2) typedef long long Money;
                                  struct Base { char side; short delta; };
                                  struct Quote : Base { md::Money price; }; };)",
                             "md.idl", "md::Quote")
                            .value();
  EXPECT_EQ(json_of(schema, {"B.\xFE\xFF....\xFB\xFF\xFF\xFF\xFF\xFF\xFF\xFF", 16}),
            R"({"side":"B","delta":-2,"price":-0.05})");
}

TEST(Idl, MistakesAreNamedAndPlaced) {
  const std::map<std::string, std::string> cases{
      {"struct T {\n  Money x;\n};", "t.idl:2:3: unknown type 'Money'"},
      {"struct T { char x }", "t.idl:1:19: expected ';', found '}'"},
      {"struct T { char x; char x; };", "'x' appears twice"},
      {"struct T { char x; }; struct T { char y; };", "'T' is defined twice"},
      {"struct T { @bytes(5) uint32 x; };", "@bytes takes a number from 1 to 4"},
      {"struct T { @time(days) uint32 x; };", "s, ms, us or ns"},
      {"struct T { char a[60000]; char b[60000]; };", "at most 65535 bytes"},
      {"struct T { char x; }; /* open", "a comment that is never closed"},
      {"@lookup(field = a, by = b) struct T { char a[8]; uint32 b; };", "up to 16 bits"},
      {"union U switch (char) { case 'a': char x; }; struct T { U u; };", "@switch"},
      {"union U switch (char) { case 'a': @opens char x; }; struct T { char t; @switch(t) U u; };",
       "@opens needs a @life_cycle"},
      {"struct A { char x; }; struct B { long x; };"
       "union U switch (char) { case 'a': A a; case 'b': B b; };"
       "struct T { char t; @switch(t) U u; };",
       "'x' has another type elsewhere"},
      {"struct Other { char x; };", "t.idl has no struct 'T'"}};
  for (const auto& [idl, message] : cases) {
    const Result<Schema> schema = load(idl, "t.idl", "T");
    ASSERT_FALSE(schema) << idl;
    EXPECT_THAT(schema.error().message, HasSubstr(message));
  }
}

TEST(Idl, DamagedTextLoadsOrIsRefusedByFileName) {
  const std::string whole{find_built_in("itch50").value()->idl};
  for (unsigned seed = 0; seed < 1000; ++seed) {
    std::mt19937 random{seed};
    std::string text = whole;
    text.replace(random() % text.size(), random() % 12,
                 whole.substr(random() % whole.size(), random() % 12));
    const Result<Schema> schema = load(text, "t.idl", "itch50");
    EXPECT_TRUE(schema || schema.error().message.starts_with("t.idl")) << "seed " << seed;
  }
}

}  // namespace
}  // namespace penstock::schemas
