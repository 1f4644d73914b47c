#include "ctl/daemon/rules/schema_rules.h"

#include "tests/plant/fixtures.h"

namespace penstock::ctl {
namespace {

using namespace plant;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::string_view kBook = R"(
const long DEEP = 5;
enum Side { BUY, SELL };
struct Level { @decimal(4) int64 price; uint32 size; };
struct Book { @key string symbol; Side side; sequence<Level> depth; int16 grid[2]; };
)";

std::string edited(std::string_view from, std::string_view to) {
  std::string text{kBook};
  return text.replace(text.find(from), from.size(), to);
}

class SchemaRules : public testing::Test {
 protected:
  SchemaRules() { EXPECT_THAT(add(std::string{kBook}), Succeeds()); }

  Result<SchemaPlan> add(std::string idl) {
    TRY_ASSIGN(const KnownSchemas file, read_schemas(std::move(idl)));
    TRY_ASSIGN(SchemaPlan plan, plan_schema_addition(file, inventory));
    inventory.put_schemas(plan.schemas);
    return plan;
  }

  void use_book() { inventory.apply({.add_channels = {{.name = "books", .schema = "Book"}}}); }

  Result<> remove(std::string_view name) {
    return check_schema_removal(*inventory.schema(name).value(), inventory);
  }

  Inventory inventory;
};

TEST_F(SchemaRules, ChangeNothingForTheSameFile) {
  EXPECT_THAT(add(std::string{kBook}).value().schemas, IsEmpty());
}

TEST_F(SchemaRules, LetAnUnusedSchemaChangeOrGo) {
  EXPECT_THAT(add(edited("Side side;", "")), Succeeds());
  EXPECT_EQ(inventory.schema("Book").value()->format().root().members.size(), 3);
  EXPECT_THAT(remove("Book"), Succeeds());
}

TEST_F(SchemaRules, NameTheFieldThatWouldChangeUnderAChannel) {
  use_book();
  const std::vector<std::array<std::string_view, 3>> cases{
      {"uint32 size", "uint64 size", "'depth.size': it was uint32, and would be uint64"},
      {"decimal(4)", "decimal(2)", "'depth.price': it was"},
      {"Side side;", "", "'side': it would be removed"},
      {"grid[2];", "grid[2]; long more;", "'more': it would be added"},
      {"grid[2]", "grid[3]", "'grid': it was array of 2"},
      {"symbol; Side side;", "symbol; long first; Side side;", "'first': it would be added"},
      {"@key string symbol; Side side;", "Side side; @key string symbol;", "'side': it would move"},
      {"Side side", "@optional Side side", "'side': it would become optional"},
      {"BUY, SELL", "SELL, BUY", "'side': its enumerators would change"},
      {"@key", "", "'symbol': it would lose its @key"},
  };
  for (const auto& [from, to, reason] : cases) {
    EXPECT_THAT(add(edited(from, to)),
                FailsWith(fmt::format("channel 'books', so it cannot change: field {}", reason)));
  }
  EXPECT_THAT(remove("Book"), FailsWith("is used by channel 'books'"));
  EXPECT_THAT(remove("Level"), Succeeds());
}

TEST_F(SchemaRules, LetTheRestOfAFileChangeAroundASchemaInUse) {
  use_book();
  const KnownSchemaPtr before = inventory.schema("Book").value();
  EXPECT_THAT(add(edited("enum", "struct New { long n; }; enum")).value().warnings, IsEmpty());
  EXPECT_THAT(inventory.schema("New"), Succeeds());
  EXPECT_THAT(add(edited("5", "6")).value().warnings, ElementsAre(HasSubstr("keep the constants")));
  EXPECT_EQ(inventory.schema("Book").value(), before);
}

TEST_F(SchemaRules, KeepTheBuiltInOnes) {
  EXPECT_THAT(add("struct itch50 { long n; };"), FailsWith("'itch50' is built in"));
  EXPECT_THAT(remove("itch50"), FailsWith("is built in"));
  EXPECT_THAT(add(*inventory.schema("itch50").value()->idl), Succeeds());
  EXPECT_TRUE(inventory.schema("itch50").value()->is_built_in);
}

TEST_F(SchemaRules, StopAtTheLimits) {
  const auto structs = [](char letter, std::size_t count) {
    std::string text;
    while (count-- != 0) text += fmt::format("struct {}{} {{ long n; }};\n", letter, count);
    return text;
  };
  EXPECT_THAT(add(std::string(kMaxIdlSize + 1, ' ')), FailsWith("the limit is 524288"));
  EXPECT_THAT(add(structs('A', kMaxSchemas + 1)), FailsWith("the limit is 4096 schemas"));
  EXPECT_THAT(add(structs('A', kMaxSchemas - inventory.schemas().size())), Succeeds());
  EXPECT_THAT(add(structs('B', 1)), FailsWith("4097 schemas"));
}

}  // namespace
}  // namespace penstock::ctl
