#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

#include "schemas/catalog.h"
#include "tests/support/events.h"
#include "tests/support/must.h"

namespace penstock::schemas {
namespace {

using support::encode;
using support::itch;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const Layout* layout_of(std::string_view event) {
  return itch().declared->layout_of(bytes_of(event));
}

std::string fields_of(std::string_view bytes) {
  const Event event{.bytes = bytes_of(bytes), .layout = layout_of(bytes)};
  std::string names;
  for (FieldId id = 0; id < static_cast<FieldId>(itch().fields.size()); ++id) {
    if (event.has({id})) names += itch().full_name(id) + " ";
  }
  return names;
}

std::string refusal(const std::string& idl) {
  const Result<SchemaPtr> schema = open_schema("T", idl);
  return schema ? "accepted" : schema.error().message;
}

TEST(Itch, HasEveryMessageTypeAtItsLength) {
  const std::map<std::string, int> expected{
      {"S", 12}, {"R", 39}, {"H", 25}, {"Y", 20}, {"L", 26}, {"V", 35}, {"W", 12}, {"K", 28},
      {"J", 35}, {"h", 21}, {"A", 36}, {"F", 40}, {"E", 31}, {"C", 36}, {"X", 23}, {"D", 19},
      {"U", 35}, {"P", 44}, {"Q", 40}, {"B", 19}, {"I", 50}, {"N", 20}, {"O", 48}};
  std::map<std::string, int> found;
  for (std::size_t i = 0; i < itch().message_types.size(); ++i) {
    found[itch().tags_of(itch().message_types[i])] = itch().declared->layouts[i].size;
  }
  EXPECT_EQ(found, expected);
}

TEST(Schema, HasTheTimeThatIsWrittenFirst) {
  const SchemaPtr schema = must(open_schema(
      "T", "struct H { @time(ns) uint64 sent; }; struct T { H h; @time(s) uint32 expires; };"));
  EXPECT_EQ(schema->full_name(schema->time), "h.sent");
}

TEST(Schema, TakesAMessageThatEndsInABitField) {
  const SchemaPtr schema = must(open_schema("T", R"(
    struct H { uint16 a : 4; uint16 b : 4; };
    union Body switch (char) { case 'H': H h; case 'A': uint32 shares; };
    @packed struct T { char type; uint8 venue; @switch(type) Body body; };)"));
  EXPECT_NE(schema->declared->layout_of(bytes_of("H12")), nullptr);
}

TEST(Itch, AKnownTypeMayGrowButNotShrink) {
  const std::string add = encode(itch(), 'A', {});
  EXPECT_EQ(itch().message_types.at(layout_of(add + "more")->index).name, "add_order");
  EXPECT_EQ(layout_of(add.substr(0, 35)), nullptr);
  EXPECT_EQ(layout_of({}), nullptr);
}

TEST(Itch, AnUnknownTypeHasTheCommonFieldsThatFit) {
  EXPECT_EQ(fields_of("z"), "type ");
  EXPECT_EQ(fields_of("z123"), "type locate ");
  EXPECT_EQ(fields_of("z" + std::string(30, '\0')), "type locate tracking timestamp ");
}

TEST(Catalog, OpensABuiltInOrAStructOfAText) {
  EXPECT_EQ(must(open_schema("itch50", "")).get(), &itch());
  EXPECT_EQ(must(open_schema("iex_tops", ""))->framing, "iextp");
  EXPECT_THAT(open_schema("itch", "").error().message, HasSubstr("itch50, iex_tops"));
  const SchemaPtr own = must(open_schema("a::T", "module a { struct T { @key long id; }; };"));
  EXPECT_EQ(own->name, "a::T");
  EXPECT_THAT(own->keys, ElementsAre("id"));
  EXPECT_EQ(own->declared->format, own->format);
}

TEST(Schema, HasOneFieldForAllTheElementsOfAnArray) {
  const SchemaPtr schema = must(open_schema(
      "T",
      "struct Cell { short v[100]; }; struct T { Cell grid[200][300]; sequence<Cell> more; };"));
  std::vector<std::string> names;
  while (names.size() < schema->fields.size()) names.push_back(schema->full_name(names.size()));
  EXPECT_THAT(names, ElementsAre("grid", "more", "grid[]", "grid[][]", "grid[][].v", "grid[][].v[]",
                                 "more[]", "more[].v", "more[].v[]"));
}

TEST(Schema, RefusesAnnotationsThatCannotWork) {
  const std::map<std::string, std::string> cases{
      {"@lookup(field = a, by = b) struct T { char a[8]; uint32 b; };", "up to 16 bits"},
      {"@lookup(field = a, by = c) struct T { char a[8]; uint16 b; };",
       "T.idl:1:1: @lookup needs by"},
      {"@life_cycle(name = x, id = a, quantity = a, successor = a) struct T { long a; };",
       "unsigned"},
      {"union U switch (char) { case 'a': @opens char x; }; struct T { char t; @switch(t) U u; };",
       "T.idl:1:47: the role of 'x' needs a @life_cycle"},
      {"@big_endian struct A { long x; }; union U switch (char) { case 'a': A a; };"
       "struct T { char t; @switch(t) U u; };",
       "needs @big_endian like A"},
      {R"(struct T { @time(s) @zone("Mars/Olympus") int64 at; };)", "no time zone 'Mars/Olympus'"},
      {R"(struct T { @time(s) @zone("localtime") int64 at; };)", "no time zone 'localtime'"},
      {R"(struct T { @time(s) @zone("Etc/../UTC") int64 at; };)", "no time zone"}};
  for (const auto& [idl, message] : cases) EXPECT_THAT(refusal(idl), HasSubstr(message)) << idl;
}

TEST(Bind, RefusesASenderThatDoesNotFitByItsField) {
  const SchemaPtr schema = must(open_schema("T", "struct L { short n; }; struct T { L best; };"));
  const SchemaPtr wider = must(open_schema("T", "struct L { long n; }; struct T { L best; };"));
  EXPECT_EQ(schemas::bind(*schema, wider->format, {}).error().message,
            "field 'best.n': the sender's int32 does not fit the channel's int16");
  EXPECT_EQ(must(schemas::bind(*schema, schema->format, {})), schema->declared);
}

TEST(Bind, GivesANewSenderTheNumberOfOneThatHasGone) {
  const SchemaPtr schema = must(open_schema("T", "struct T { long n; };"));
  const ndr::FormatPtr format = must(open_schema("T", "struct T { short n; };"))->format;
  std::vector<BindingPtr> senders;
  while (senders.size() < 3) senders.push_back(must(schemas::bind(*schema, format, senders)));
  senders.erase(senders.begin() + 1);
  EXPECT_EQ(must(schemas::bind(*schema, format, senders))->number, 2);
}

}  // namespace
}  // namespace penstock::schemas
