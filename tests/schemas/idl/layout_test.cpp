#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/schemas/idl/reading.h"
#include "tests/support/must.h"

namespace penstock::idl {
namespace {

using ::testing::ElementsAre;

TEST(IdlLayout, IsThatOfCOn64Bits) {
  EXPECT_EQ(sketch("struct T { char a; unsigned long long b; short c; boolean d; float e; };"),
            "a@0:t1 b@8:u8 c@16:i2 d@18:b1 e@20:f4 =24");
  EXPECT_EQ(sketch("struct T { char a[3], b[2][4]; short c[2][3]; fixed<9, 2> d; };"),
            "a@0:t3 b@3:[2]t4 c@12:[2][3]i2 d@24:i8d2 =32");
  EXPECT_EQ(sketch("struct T { string<9> a; sequence<sequence<octet, 4>> b; };"),
            "a@0:string<9> b@8:<0,+8:4><4,+8:4>u1 =24");
  EXPECT_EQ(sketch("struct E {}; struct T { E e; @optional double a; @optional char b; };"),
            "e@0:{=1} a@8:f8?16 b@24:t1?25 =32");
}

TEST(IdlLayout, TypedefsCarryTheirLengthsAndAnnotations) {
  EXPECT_EQ(sketch("@decimal(2) typedef long Row[3]; typedef sequence<Row> Rows;"
                   "struct T { Row a[2]; @decimal(4) Rows b; sequence<@decimal(1) short> c; };"),
            "a@0:[2][3]i4d2 b@24:<0,+8:4>[3]i4d4 c@40:<0,+8:4>i2d1 =56");
}

TEST(IdlLayout, InheritedMembersComeFirst) {
  const Declaration t = must(declare_t(
      "module m { struct A { long a; char b; }; struct B : A { char c; }; }; struct T : m::B {};"));
  EXPECT_EQ(sketch(*t.format), "a@0:i4 b@4:t1 c@5:t1 =8");
  EXPECT_THAT(t.format->root().bases, ElementsAre("m::B", "m::A"));
}

TEST(IdlLayout, AnotherMemberMayHoldASequencesLength) {
  EXPECT_EQ(sketch("struct T { uint16 n; @sized_by(n) sequence<double> x, y;"
                   "           @sized_by(m) sequence<char, 5> z; long m; };"),
            "n@0:u2 x@8:<0,-8:2>f8 y@16:<0,-16:2>f8 z@24:<5,+8:4>t1 m@32:i4 =40");
}

TEST(IdlLayout, PackingReachesIntoNestedStructs) {
  EXPECT_EQ(sketch("struct P { char a; long b; };"
                   "@packed struct T { char a; P p; @bytes(6) uint64 t; };"),
            "a@0:t1 p@1:{a@0:t1 b@1:i4 =5} t@6:u6 =12");
}

TEST(IdlLayout, BitFields) {
  EXPECT_EQ(sketch("struct T { char c; uint32 a : 3, : 2; int32 b : 20; boolean d : 1; };"),
            "c@0:t1 a@0:u4.8+3 b@4:i4.0+20 d@6:b1.4+1 =8");
  EXPECT_EQ(sketch("@packed @big_endian struct T { uint8 a : 4; uint8 b : 6; uint8 c : 6; };"),
            "a@0:u1.4+4 b@0:u2.6+6 c@1:u1.0+6 =2");
  EXPECT_EQ(sketch("bitset A { bitfield<1> a; bitfield<3>; };"
                   "bitset B : A { bitfield<4, short> b, c; };"
                   "@big_endian struct T { B bits; };"),
            "bits@0:{a@0:b2.0+1 b@0:i2.4+4 c@0:i2.8+4 =2} =2");
}

TEST(IdlLayout, EnumsAndBitmasksTakeTheirBitBound) {
  const Declaration t = must(declare_t(
      "@bit_bound(8) enum Small { A, @value(-5) B, C }; @bit_bound(8) enum Wide { D = 200 };"
      "@bit_bound(9) bitmask Mask { X, @position(8) Y }; struct T { Small s; Wide w; Mask m; };"));
  EXPECT_EQ(sketch(*t.format), "s@0:e1 w@2:e2 m@4:u2 =6");
  EXPECT_THAT(
      t.format->type(t.format->root().members[0].type).enumerators,
      ElementsAre(ndr::Enumerator{"A", 0}, ndr::Enumerator{"B", -5}, ndr::Enumerator{"C", -4}));
  EXPECT_EQ(t.constants.at("Mask::Y"), "256");
}

const std::string kUnion = R"(
  struct P { long x; long y; };
  union U switch (short) { case 1: case 2: P point; case -3: double real; default: char other; };)";

TEST(IdlUnion, IsFlattenedIntoItsStruct) {
  EXPECT_EQ(sketch(kUnion + "struct T { U u; };"),
            "u@0:i2 x@8:i4|u=1=2 y@12:i4|u=1=2 real@8:f8|u=-3 other@8:t1|u!=-3=1=2 =16");
  EXPECT_EQ(sketch(kUnion + "struct T { short kind; char c; @switch(kind) U u; };"),
            "kind@0:i2 c@2:t1 x@8:i4|kind=1=2 y@12:i4|kind=1=2 real@8:f8|kind=-3 "
            "other@8:t1|kind!=-3=1=2 =16");
}

TEST(IdlUnion, StaysWholeWhereItCannotBeFlattened) {
  const std::string whole =
      "{_d@0:i2 point@8:{x@0:i4 y@4:i4 =8}|_d=1=2 real@8:f8|_d=-3 other@8:t1|_d!=-3=1=2 =16}";
  EXPECT_EQ(sketch(kUnion + "struct T { U u; long y; };"), "u@0:" + whole + " y@16:i4 =24");
  EXPECT_EQ(sketch(kUnion + "struct T { U u[2]; };"), "u@0:[2]" + whole + " =32");
  EXPECT_EQ(sketch(kUnion + "struct T { @optional U u; };"), "u@0:" + whole + "?16 =24");
  EXPECT_EQ(sketch(kUnion + "union V switch (boolean) { case TRUE: U u; }; struct T { V v; };"),
            "v@0:b1 u@8:" + whole + "|v=1 =24");
}

TEST(IdlUnion, LabelsNeedNoScope) {
  EXPECT_EQ(sketch("module m { enum E { A, B }; enum F { B, A }; };"
                   "union U switch (m::F) { case A: long a; case m::F::B: long b; };"
                   "struct T { U u; };"),
            "u@0:e4 a@4:i4|u=1 b@4:i4|u=0 =8");
}

std::map<char, std::size_t> message_sizes(const Declaration& feed) {
  std::map<char, std::size_t> sizes;
  for (const Declaration::MessageType& message : feed.message_types) {
    for (const ndr::Member& member : feed.format->root().members) {
      if (member.branch && member.branch->labels != message.labels) continue;
      sizes[static_cast<char>(message.labels.at(0))] =
          member.offset + feed.format->type(member.type).size;
    }
  }
  return sizes;
}

TEST(IdlFeeds, ItchHasEveryMessageAtItsLength) {
  const Declaration itch = must(must(Document::read("schemas/itch50.idl")).declare("itch50"));
  const std::map<char, std::size_t> sizes{
      {'S', 12}, {'R', 39}, {'H', 25}, {'Y', 20}, {'L', 26}, {'V', 35}, {'W', 12}, {'K', 28},
      {'J', 35}, {'h', 21}, {'A', 36}, {'F', 40}, {'E', 31}, {'C', 36}, {'X', 23}, {'D', 19},
      {'U', 35}, {'P', 44}, {'Q', 40}, {'B', 19}, {'I', 50}, {'N', 20}, {'O', 48}};
  EXPECT_EQ(message_sizes(itch), sizes);
  EXPECT_EQ(itch.format->byte_order(), std::endian::big);
  EXPECT_EQ(itch.framing, "moldudp64");
  EXPECT_EQ(itch.discriminator, "type");
  EXPECT_THAT(itch.keys, ElementsAre("locate"));
  EXPECT_EQ(itch.lookup.value().by, "locate");
  EXPECT_EQ(itch.life_cycle.value().successor, "new_order_ref");
  EXPECT_EQ(itch.message_types.at(10).role, Role::kOpens);
}

TEST(IdlFeeds, TopsHasEveryMessageAtItsLength) {
  const Declaration tops = must(must(Document::read("schemas/iex_tops.idl")).declare("iex_tops"));
  const std::map<char, std::size_t> sizes{{'S', 10}, {'D', 31}, {'H', 22}, {'I', 18},
                                          {'O', 18}, {'P', 19}, {'Q', 42}, {'T', 38},
                                          {'X', 26}, {'B', 38}, {'A', 80}};
  EXPECT_EQ(message_sizes(tops), sizes);
  EXPECT_EQ(tops.framing, "iextp");
  EXPECT_THAT(tops.keys, ElementsAre("symbol"));
  EXPECT_EQ(tops.format->type(tops.format->root().members[2].type).zone, "America/New_York");
}

}  // namespace
}  // namespace penstock::idl
