#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/schemas/idl/reading.h"
#include "tests/support/must.h"

namespace penstock::idl {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

using Cases = std::vector<std::pair<std::string, std::string>>;

std::string repeated(std::string_view text, std::size_t times) {
  std::string result;
  for (std::size_t i = 0; i < times; ++i) result += fmt::format(fmt::runtime(text), i, i + 1);
  return result;
}

TEST(IdlConstants, AreSpelledAsInAFilter) {
  const Cases cases{{"long C = 2 + 3 * (4 - 1) % 5", "6"},
                    {"long C = 1 << 4 | 0x0F & 010 ^ 1", "25"},
                    {"short C = -7 / 2", "-3"},
                    {"unsigned short C = ~1", "65534"},
                    {"long C = ~1", "-2"},
                    {"uint64 C = 18446744073709551615", "18446744073709551615"},
                    {"long C = m::K * ::m::K", "9"},
                    {"double C = 1 / 4.0 + .5e1", "5.25"},
                    {"fixed C = 1.10d", "1.1"},
                    {"m::Price C = 0.1", "0.1"},
                    {"m::Price C = 0.1 * 3", "0.3"},
                    {"boolean C = 0 && (1 / 0)", "false"},
                    {"boolean C = 1 || 1 << 99", "true"},
                    {"m::E C = m::B", "1"},
                    {"boolean C = TRUE", "true"},
                    {R"(char C = '\x41')", R"("A")"},
                    {R"(string C = "a\"" "\\b""\143")", R"("a\"\\bc")"}};
  for (const auto& [constant, spelling] : cases) {
    const Declaration t = must(declare_t(
        "module m { const long K = 3; enum E { A, B }; @decimal(4) typedef int64 Price; }; const " +
        constant + "; struct T {};"));
    EXPECT_EQ(t.constants.at("C"), spelling) << constant;
  }
}

TEST(IdlNames, AreFoundFromTheInsideOut) {
  EXPECT_EQ(sketch(R"(
    typedef char X;
    module a { typedef short X; module b { struct In { X near; ::X far; }; }; };
    module a { struct Again { b::In in; }; };
    interface Base { typedef long Id; };
    interface Derived;
    interface Derived : Base { struct Order { Id id; }; };
    typedef struct Tag { octet _struct; } Tag, Alias;
    struct T { a::Again again; Derived::Order order; Derived::Id id; Alias tag; };)"),
            "again@0:{in@0:{near@0:i2 far@2:t1 =4} =4} order@4:{id@0:i4 =4} id@8:i4 "
            "tag@12:{struct@0:u1 =1} =16");
}

TEST(IdlNames, AnUnknownStructSuggestsTheNearest) {
  const Document document =
      must(Document::parse("module md { struct Book {}; typedef Book Alias; };", "t.idl"));
  EXPECT_THAT(document.structs(), ElementsAre("md::Book"));
  EXPECT_TRUE(document.declare("::md::Alias"));
  for (const char* name : {"Book", "md::Bok"}) {
    EXPECT_THAT(document.declare(name).error().message, HasSubstr("did you mean 'md::Book'?"));
  }
}

TEST(IdlKeys, ComeFromAnnotationsCommentsAndPragmas) {
  const auto keys = [](std::string_view text) { return must(declare_t(text)).keys; };
  EXPECT_THAT(keys("struct T { @Key long a, b; @key(FALSE) long c; long d; //@key\n long e; };"),
              ElementsAre("a", "b", "d"));
  EXPECT_THAT(keys("struct A { long x; @key long y; }; struct B { long x, y; };"
                   "struct T { @key A a; @key ::B b; A other; };"),
              ElementsAre("a.y", "b.x", "b.y"));
  EXPECT_THAT(keys("module m { struct A { long x; }; struct B { A a; long b, c; };\n"
                   "#pragma keylist B c a.x\n}; struct T : m::B {};"),
              ElementsAre("c", "a.x"));
  EXPECT_THAT(keys("#pragma DCPS_DATA_KEY \"T b\"\nstruct T { long a, b; };"), ElementsAre("b"));
}

TEST(IdlNotes, TellWhatWasSkipped) {
  const Document document = must(Document::parse(R"(#pragma prefix "omg.org"
@annotation Unit { string name default ""; };
exception Late { long by; };
local interface Desk {
  readonly attribute long size;
  any send(in sequence<long> all) raises (Late);
};
const wstring W = L"wide";
@topic @key struct A { @range(min = 0, max = (1)) @decimel(2) long x; };
@topic struct T { long x; };)",
                                                 "t.idl"));
  EXPECT_THAT(
      document.notes(),
      ElementsAre("t.idl:1:1: skipped #pragma prefix", "t.idl:2:1: skipped the annotation Unit",
                  "t.idl:3:1: skipped the exception Late",
                  "t.idl:5:3: skipped the operations and attributes of Desk",
                  "t.idl:8:15: skipped the constant W, whose type is 'wstring'",
                  "t.idl:9:24: skipped the unknown annotation @range",
                  "t.idl:9:51: skipped the unknown annotation @decimel; did you mean 'decimal'?",
                  "t.idl:9:1: skipped the unknown annotation @topic",
                  "t.idl:9:8: skipped @key, which means nothing here"));
  EXPECT_EQ(must(Document::parse(repeated("@a{} struct S{} {{}};", 500), "t.idl")).notes().size(),
            kMaxNotes + 1);
}

TEST(IdlRefusals, WhatNoEventCanHoldSpoilsOnlyTheStructsThatNeedIt) {
  const Cases cases{{"any", "an event cannot hold 'any'"},
                    {"sequence<wstring<4>>", "an event cannot hold 'wstring'"},
                    {"long double", "an event cannot hold 'long double'"},
                    {"map<string, long, 8>", "an event cannot hold a map"},
                    {"fixed<19, 2>", "an event cannot hold 'fixed' with more than 18 digits"},
                    {"Desk", "an event cannot hold the interface Desk"},
                    {"Box", "an event cannot hold the valuetype Box"},
                    {"sequence<Bad>", "an event cannot hold Bad inside itself"},
                    {"sequence<Ghost>", "Ghost is never defined"}};
  for (const auto& [type, message] : cases) {
    const std::string text =
        "interface Desk; valuetype Box long; struct Ghost; struct Bad { " + type + "\n x; };";
    EXPECT_EQ(refusal_of(text + "struct T { long x; };"), "no error");
    EXPECT_EQ(refusal_of(text + "struct T { Bad bad; };"), "t.idl:2:2: " + message);
  }
}

TEST(IdlRefusals, NameTheirCauseAndPlace) {
  const std::string u = "union U switch (char) { case 'a': ";
  const Cases cases{
      {"struct T {\n  Money x;\n};", "2:3: unknown type 'Money'"},
      {"struct Level {}; struct T { Levle x; };", "1:29: unknown type 'Levle'; did you mean 'Lev"},
      {"module m { struct A {}; }; struct T { A a; };",
       "1:39: unknown type 'A'; did you mean 'm::"},
      {"struct T { uint32_t x; };", "1:12: unknown type 'uint32_t'; did you mean 'uint32'?"},
      {"struct T { int x; };", "1:12: unknown type 'int'; did you mean 'int32'?"},
      {"struct T { fixed x; };", "1:18: expected '<'"},
      {"struct T { char x }", "1:19: expected ';', found '}'"},
      {"module m { struct T {};", "1:24: expected the '}' of m, found the end"},
      {"struct B { char x; }; struct T : B { char x; };", "1:43: 'x' appears twice"},
      {"struct T {}; struct T {};", "1:21: 'T' is defined twice, first at t.idl:1:8"},
      {"struct T : T {};", "1:12: a base must be a struct that has been defined"},
      {"struct T { char x[0]; };", "1:19: an array's length is a number from 1 to 16777216"},
      {"struct T { long x[9000][9000]; };", "1:17: this is larger than an event's 16 MiB"},
      {"struct T { @bytes(5) uint32 x; };", "1:19: @bytes takes a number from 1 to 4"},
      {"struct T { @time(days) uint32 x; };", "1:12: a time is a whole number of s, ms, us or ns"},
      {"struct T { @decimal(2) double x; };", "1:12: @decimal goes on an integer"},
      {"struct T { @zone(\"UTC\") long x; };", "1:12: @zone needs @time"},
      {"struct T { octet x : 9; };", "1:22: its width is a number from 1 to 8"},
      {"struct T { @sized_by(n) sequence<long> x; };", "1:40: @sized_by goes on a sequence"},
      {"@lookup(field = a) struct T {};", "1:1: @lookup needs by = NAME"},
      {"@big_endian struct A {}; struct T { A a; };", "1:33: an event has one byte order"},
      {"const octet C = 256;", "1:17: expected an integer from 0 to 255"},
      {"const long C = 1 / 0;", "1:18: this divides by zero"},
      {"const uint64 C = 1 << 63 << 1;", "1:26: the result does not fit 64 bits"},
      {"const long C = 08;", "1:16: this is not a number"},
      {"enum A { X }; enum B { X }; const long C = X;", "1:44: 'X' is ambiguous"},
      {"bitset B { bitfield<60> a; bitfield<5> b; };", "1:8: a bitset has at most 64 bits"},
      {"struct T { long a; };\n#pragma keylist T b", "2:1: T has no member 'b'"},
      {"union U switch (double) {};", "1:17: a discriminator is an integer"},
      {u + "long a; case 'a': long b; };", "1:43: this case appears twice"},
      {u + "long a; }; struct T { @switch(t) U u; char t; };", "1:70: @switch goes on a union"},
      {u + "long a; }; struct T { long t; @switch(t) U u; };", "1:78: 't' lacks the type"},
      {u + "long t; }; struct T { char t; @switch(t) U u; };", "1:40: 't' appears twice"},
      {u + "long a; }; struct B { U u; }; struct T : B { long a; };", "1:85: 'a' is in a union"},
      {"struct A { char x; }; struct B { long x; };" + u +
           "A a; case 'b': B b; }; struct T { char t; @switch(t) U u; };",
       "1:39: 'x' has another type elsewhere"},
      {"enum E { A, B }; struct T { E e : 1; };", "1:25: field 'e': B is 1, which does not fit"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(refusal_of(text), StartsWith("t.idl:" + message)) << text;
  }
}

TEST(IdlRefusals, EveryNestingAndNumberHasALimit) {
  constexpr std::size_t kMany = 40'000;
  const Cases cases{
      {repeated("module m {{", kMany), "nest at most 32 deep"},
      {repeated("struct s {{", kMany), "nest at most 32 deep"},
      {"typedef " + repeated("sequence<", kMany), "nest at most 32 deep"},
      {"typedef long x" + repeated("[1]", kMany), "nest at most 32 deep"},
      {"const long C = " + repeated("-(", kMany), "nests at most 32 deep"},
      {"struct S0 {};" + repeated("struct S{1} : S{0} {{}};", 40), "at most 32 bases"},
      {"struct S0 {};" + repeated("struct S{1} {{ S{0} s; }};", 40) + "struct T { S40 s; };",
       "nest at most 32 deep"},
      {"struct S0 {};" + repeated("struct S{1} {{ S{0} a, b; }};", 20) + "struct T { S20 s; };",
       "fields and labels in all"},
      {"struct T {" + repeated("long m{};", kMany), "at most 1024 members"},
      {repeated("typedef long t{};", kMany), "more than 32768 names"},
      {"typedef long A" + repeated("[1]", 30) + ";" + repeated("@decimal(1) typedef A t{};", kMany),
       "more than 262144 types"},
      {"struct B {" + repeated("long m{};", 1024) + "}; struct C : B { long x; };", "1024 members"},
      {"typedef " + repeated("a::", kMany), "at most 255 characters"},
      {"struct " + std::string(256, 'x'), "at most 255 characters"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(refusal_of(text), HasSubstr(message)) << text.substr(0, 60);
  }
}

TEST(IdlFiles, ThoseOfOtherProjectsLoadAsTheyAre) {
  const std::filesystem::path shared = "../shared/idl";
  if (!exists(shared)) GTEST_SKIP() << "there is no " << shared;
  const Declaration shape = must(
      must(Document::read(shared / "ShapeType.idl")).declare("org::omg::dds::demo::ShapeType"));
  EXPECT_EQ(sketch(*shape.format), "color@0:string<128> x@8:i4 y@12:i4 shapesize@16:i4 =24");
  EXPECT_THAT(shape.keys, ElementsAre("color"));
  EXPECT_EQ(must(Document::read(shared / "CosEventComm.idl")).notes().size(), 6);
}

}  // namespace
}  // namespace penstock::idl
