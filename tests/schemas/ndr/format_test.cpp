#include "schemas/ndr/format.h"

#include <gmock/gmock.h>

#include "schemas/ndr/check.h"
#include "schemas/ndr/fit.h"
#include "tests/support/formats.h"
#include "tests/support/must.h"

namespace penstock::ndr::shapes {
namespace {

using namespace std::string_view_literals;
using testing::HasSubstr;

constexpr Abi kPackedBig{.byte_order = std::endian::big, .pointer_size = 4, .max_alignment = 1};

std::string error_of(const auto& result) { return result ? "" : result.error().message; }

Part in_branch(std::string name, Shape shape, std::vector<std::int64_t> labels) {
  return {std::move(name), std::move(shape), 0, false, "type", std::move(labels)};
}

Shape book() {
  const Shape level = record({{"price", signed_int(8, 4)}, {"size", unsigned_int(4)}}, "md::Level");
  return record({{"symbol", string(8)},
                 {"side", enumeration({{"BUY", 0}, {"SELL", -1}})},
                 {"best", level},
                 {"depth", sequence(level)},
                 {"flags", unsigned_int(1), 3},
                 {"weight", real(8), 0, true}},
                "md::Book");
}

Shape messages() {
  return record({{"type", text(1)},
                 in_branch("shares", unsigned_int(2), {'A'}),
                 in_branch("stock", text(4), {'A'}),
                 in_branch("shares", unsigned_int(1), {'X'})});
}

TEST(Format, HasTheBytesThatTheManualShows) {
  const auto format = format_of(record({{"id", unsigned_int(4)}, {"text", string()}}, "Msg"));
  EXPECT_EQ(text_of(format->bytes()),
            "\1\0\x08\3"
            "\2\4\0\0\0"
            "\6\x08\0"
            "\x09\x10\3Msg\0\2\2id\0\0\0\4text\1\x08\0"sv);
  EXPECT_EQ(format->id(), FormatId{0x3900'6cfb'c297});
}

TEST(Format, ReadsBackWhatItWroteAndNoPartOfIt) {
  for (const FormatPtr& format : {format_of(book()), format_of(messages(), kPackedBig)}) {
    const FormatPtr read = must(Format::parse(format->bytes()));
    EXPECT_EQ(read->id(), format->id());
    EXPECT_EQ(read->description().types, format->description().types);
    for (std::size_t size = 0; size < format->bytes().size(); ++size) {
      EXPECT_THAT(error_of(Format::parse(format->bytes().first(size))), HasSubstr("cut short"));
    }
    const std::string longer = std::string{text_of(format->bytes())} + '\0';
    EXPECT_THAT(error_of(Format::parse(bytes_of(longer))), HasSubstr("canonical"));
  }
  EXPECT_THAT(error_of(Format::parse(bytes_of("\2"))), HasSubstr("version 2"));
}

TEST(Format, IdFollowsTheLayoutAndNotTheListing) {
  Description shuffled;
  shuffled.add({.kind = Kind::kText, .size = 9});
  const TypeId b = shuffled.add({.kind = Kind::kFloat, .size = 4});
  const TypeId a = shuffled.add({.kind = Kind::kSigned, .size = 4});
  shuffled.add({.size = 12, .members = {{"a", a, 0}, {"b", b, 4}, {"c", a, 8}}});
  const Shape shape = record({{"a", signed_int(4)}, {"b", real(4)}, {"c", signed_int(4)}});
  EXPECT_EQ(must(Format::make(shuffled))->id(), format_of(shape)->id());
  EXPECT_EQ(format_of(shape)->description().types.size(), 3);
  EXPECT_NE(format_of(shape)->id(), format_of(shape, kPackedBig)->id());
}

TEST(Format, RefusesABadMemberByName) {
  const auto error_after = [](auto change) {
    Description description = describe(book());
    change(description.types.back().members, description.types);
    return error_of(Format::make(description));
  };
  EXPECT_EQ(error_after([](auto& members, auto&) { members[1].offset = 4; }),
            "field 'side': it overlaps 'symbol'");
  EXPECT_EQ(error_after([](auto&, auto& types) { types[2].size = 9; }),
            "field 'best.price': an integer has 1 to 8 bytes, not 9");
  EXPECT_THAT(error_after([](auto& members, auto&) { members[0].offset = ~0U; }),
              HasSubstr("do not lie in a struct"));
  EXPECT_THAT(error_after([](auto& members, auto&) { members[0].type = 99; }),
              HasSubstr("not listed before"));
  EXPECT_THAT(error_after([](auto& members, auto&) { members[0].name = "a\033"; }),
              HasSubstr("letters, digits"));
  EXPECT_THAT(error_after([](auto& members, auto&) { members[1].name = "symbol"; }),
              HasSubstr("same name"));
  EXPECT_THAT(error_after([](auto& members, auto&) { members[4].bit_offset = 6; }),
              HasSubstr("bits do not lie"));
  EXPECT_THAT(error_after([](auto& members, auto&) { members[5].presence = 999; }),
              HasSubstr("presence flag"));
  EXPECT_THAT(error_after([](auto& members, auto&) {
                members[2].branch = Branch{0, {1}};
              }),
              HasSubstr("must be an integer"));
  EXPECT_THAT(error_after([](auto& members, auto& t) { t[members[3].type].length_offset = -99; }),
              HasSubstr("its length"));
}

TEST(Format, RefusesTypesThatNestOrMultiplyTooFar) {
  Shape deep = boolean();
  for (std::size_t depth = 1; depth < kMaxDepth; ++depth) deep = record({{"in", deep}});
  EXPECT_EQ(error_of(Format::make(describe(deep))), "");
  EXPECT_THAT(error_of(Format::make(describe(record({{"in", deep}})))), HasSubstr("32 deep"));

  Description doubling;
  TypeId last = doubling.add({.kind = Kind::kBoolean, .size = 1});
  for (std::uint32_t size = 1; size < 1U << 20; size *= 2) {
    last = doubling.add({.size = 2 * size, .members = {{"a", last, 0}, {"b", last, size}}});
  }
  EXPECT_THAT(error_of(Format::make(doubling)), HasSubstr("fields and labels in all"));
}

TEST(Check, LetsAMessageEndAfterItsOwnBranch) {
  const FormatPtr format = format_of(messages(), kPackedBig);
  for (const auto good : {"A12MSFT", "A12MSFT and more", "X1", "?"}) {
    EXPECT_TRUE(check(*format, bytes_of(good))) << good;
  }
  for (const auto bad : {"", "A12MSF", "X"}) EXPECT_FALSE(check(*format, bytes_of(bad))) << bad;
}

TEST(Check, FollowsPointersForwardOnly) {
  const auto format =
      format_of(record({{"a", string(2)}, {"b", sequence(text(2), 2, 1)}}), kPackedBig);
  const auto passes = [&](char a, char b, char length, std::string_view rest) {
    return check(*format, bytes_of(std::string{0, 0, 0, a, 0, 0, 0, b, length}.append(rest)));
  };
  EXPECT_TRUE(passes(9, 12, 2, "hi\0abcd"sv));
  EXPECT_TRUE(passes(0, 99, 0, ""));
  EXPECT_FALSE(passes(9, 12, 2, "hi\0abc"sv)) << "elements past the end";
  EXPECT_FALSE(passes(9, 11, 2, "hi\0abcd"sv)) << "overlap";
  EXPECT_FALSE(passes(11, 9, 1, "abhi\0"sv)) << "out of order";
  EXPECT_FALSE(passes(1, 0, 0, "")) << "into the struct";
  EXPECT_FALSE(passes(9, 0, 0, "hi")) << "no NUL";
  EXPECT_FALSE(passes(9, 0, 0, "hey\0"sv)) << "past the string's bound";
  EXPECT_FALSE(passes(0, 9, 3, "abcdef")) << "past the sequence's bound";
}

std::string misfit(std::vector<Part> from, std::vector<Part> to) {
  return error_of(fit({*format_of(record(std::move(from))), "the sender"},
                      {*format_of(record(std::move(to))), "the channel"}));
}

TEST(Fit, LetsValuesWidenAndNeverNarrow) {
  const std::vector<std::pair<Shape, Shape>> widenings{
      {signed_int(3), signed_int(4)},
      {unsigned_int(4), signed_int(5)},
      {enumeration({{"A", 1}}, 1), signed_int(2)},
      {real(4), real(8)},
      {text(4), text(5)},
      {text(4), string()},
      {string(4), text(5)},
      {string(4), string()},
      {array(real(4), 2), array(real(8), 2)},
      {sequence(boolean(), 4), sequence(boolean(), 5)},
      {sequence(boolean(), 0, 2), sequence(boolean())},
  };
  for (const auto& [narrow, wide] : widenings) {
    EXPECT_EQ(misfit({{"x", narrow}}, {{"x", wide}}), "");
    EXPECT_THAT(misfit({{"x", wide}}, {{"x", narrow}}), HasSubstr("does not fit"));
  }
  EXPECT_EQ(misfit({{"x", unsigned_int(8), 7}}, {{"x", signed_int(1)}}), "");
  EXPECT_EQ(misfit({{"x", sequence(real(8), 0, 8)}}, {{"x", sequence(real(8))}}), "");
}

TEST(Fit, NamesTheFieldAndBothSides) {
  EXPECT_EQ(misfit({{"best", record({{"price", signed_int(8)}})}},
                   {{"best", record({{"price", signed_int(4)}})}}),
            "field 'best.price': the sender's int64 does not fit the channel's int32");
  EXPECT_EQ(misfit({{"x", signed_int(4, 2)}}, {{"x", signed_int(8)}}),
            "field 'x': the sender's int32 with 2 decimals does not fit the channel's int64");
  EXPECT_EQ(misfit({{"x", signed_int(1)}}, {{"x", unsigned_int(8), 9}}),
            "field 'x': the sender's int8 does not fit the channel's uint64:9");
  EXPECT_EQ(misfit({{"x", enumeration({{"A", 1}})}}, {{"x", enumeration({{"A", 2}})}}),
            "field 'x': A is 1 for the sender, but 2 for the channel");
  EXPECT_EQ(misfit({{"x", enumeration({{"A", 1}})}}, {{"x", enumeration({{"B", 1}})}}),
            "field 'x': 1 is A for the sender, but B for the channel");
}

TEST(Fit, NeedsOnlyWhatIsRequired) {
  const Part required{"x", boolean()};
  const Part optional{"x", boolean(), 0, true};
  EXPECT_EQ(misfit({required}, {}), "");
  EXPECT_EQ(misfit({}, {optional}), "");
  EXPECT_EQ(misfit({required}, {optional}), "");
  EXPECT_EQ(misfit({}, {required}), "field 'x': the channel requires it, but the sender lacks it");
  EXPECT_THAT(misfit({optional}, {required}), HasSubstr("optional for the sender"));
}

TEST(Fit, LetsEitherSideLackAWholeBranch) {
  const std::vector<Part> all = messages().parts;
  const Part& type = all[0];
  EXPECT_EQ(misfit(all, all), "");
  EXPECT_EQ(misfit({type, all[3]}, all), "");
  EXPECT_EQ(misfit(all, {type, all[3]}), "");
  EXPECT_EQ(misfit(all, {{"shares", unsigned_int(2), 0, true}}), "");
  EXPECT_THAT(misfit({type, all[1]}, all), HasSubstr("'stock': the channel requires it"));
  EXPECT_THAT(misfit({type}, all), HasSubstr("'shares': the channel requires it"));
  EXPECT_THAT(misfit(all, {{"stock", text(4)}}), HasSubstr("only in some branches"));
  EXPECT_THAT(misfit(all, {type, in_branch("stock", text(4), {'A', 'X'})}),
              HasSubstr("only in some branches"));
}

TEST(Fit, GivesUpOnTooManyPairsEvenOfMembersThatTheSenderLacks) {
  std::vector<Part> from{{"type", signed_int(4)}};
  Shape wanted = record({});
  for (std::int64_t i = 0; i < 200; ++i) {
    from.push_back(in_branch("body", record({}), {i}));
    wanted.parts.push_back({"m" + std::to_string(i), boolean(), 0, true});
  }
  EXPECT_THAT(misfit(from, {{"body", wanted, 0, true}}), HasSubstr("more than 32768 ways"));
}

TEST(Fit, TakesALengthFromItsSequence) {
  const Part x{"x", sequence(real(8))};
  const Part y{"y", sequence(real(8))};
  const auto counted = [](Part part) {
    part.counted_by = "n";
    return part;
  };
  const std::vector<Part> shared{{"n", signed_int(4)}, counted(x), counted(y)};
  EXPECT_EQ(misfit({x}, {shared[0], shared[1]}), "");
  EXPECT_EQ(misfit(shared, shared), "");
  EXPECT_EQ(misfit(shared, {x, y}), "");
  EXPECT_THAT(misfit({x, y}, shared), HasSubstr("shares its length with 'y'"));
  const std::vector<Part> narrow{{"n", signed_int(1)}, counted(x)};
  EXPECT_EQ(misfit(narrow, narrow), "");
  EXPECT_EQ(misfit({{"x", sequence(real(8), 127)}}, narrow), "");
  EXPECT_THAT(misfit({{"x", sequence(real(8), 128)}}, narrow), HasSubstr("than the 127 elements"));
}

}  // namespace
}  // namespace penstock::ndr::shapes
