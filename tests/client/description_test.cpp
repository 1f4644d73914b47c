#include "client/description.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <penstock/describe.hpp>

#include "schemas/idl/idl.h"
#include "schemas/ndr/fit.h"
#include "tests/support/must.h"

extern "C" const penstock_type book_in_c;

namespace {

enum Side { kBuy, kSell };

struct Quote {
  const char* symbol;
  std::array<char, 4> venue;
  Side side;
  penstock::Decimal<4> price;
};

struct Book : Quote {
  penstock::Optional<float> spread;
  std::chrono::time_point<std::chrono::system_clock, std::chrono::microseconds> at;
  std::int16_t grid[2][3];
  const double* weights;
  std::uint16_t count;
  bool open : 1;
  std::int32_t change : 20;
  std::uint32_t level : 3;
  penstock::Sequence<penstock::String> tags;
};

}  // namespace

PENSTOCK_DESCRIBE(Quote, "Quote", PENSTOCK_MEMBER(symbol), PENSTOCK_MEMBER(venue),
                  PENSTOCK_MEMBER(side), PENSTOCK_MEMBER(price));
PENSTOCK_DESCRIBE_DERIVED(Book, "Book", Quote, PENSTOCK_MEMBER(symbol), PENSTOCK_MEMBER(venue),
                          PENSTOCK_MEMBER(side), PENSTOCK_MEMBER(price), PENSTOCK_MEMBER(spread),
                          PENSTOCK_MEMBER(at), PENSTOCK_MEMBER(grid), PENSTOCK_MEMBER(count),
                          PENSTOCK_SIZED_MEMBER(weights, count), PENSTOCK_BIT_MEMBER(open),
                          PENSTOCK_BIT_MEMBER(change), PENSTOCK_BIT_MEMBER(level),
                          PENSTOCK_MEMBER(tags));

namespace penstock::client {
namespace {

using ::testing::HasSubstr;

ndr::FormatPtr book_in_idl() {
  const auto document = idl::Document::parse(R"(
    enum Side { BUY, SELL };
    struct Quote { string symbol; char venue[4]; Side side; @decimal(4) int64 price; };
    struct Book : Quote {
      @time(us) int64 at; int16 grid[2][3]; uint16 count;
      uint32 level : 3; int32 change : 20; boolean open : 1;
      @sized_by(count) sequence<double> weights; sequence<string> tags; @optional float spread;
    };)",
                                             "book.idl");
  return must(must(document).declare("Book")).format;
}

TEST(Description, TablesInCGiveTheFormatOfTheIdl) {
  EXPECT_EQ(must(format_of(book_in_c))->id(), book_in_idl()->id());
}

TEST(Description, AnExistingCppStructFitsBothWays) {
  const ndr::FormatPtr own = must(format_of(type_of<Book>()));
  must(ndr::fit({*own, "the struct"}, {*book_in_idl(), "the IDL"}));
  must(ndr::fit({*book_in_idl(), "the IDL"}, {*own, "the struct"}));
  EXPECT_TRUE(own->is_a("Quote"));
}

TEST(Description, MembersHoldPlainValues) {
  const std::string symbol = "AAPL";
  const std::vector<String> tags{symbol, "x", nullptr};
  Book book{};
  EXPECT_FALSE(book.spread);
  book.spread = 0.5F;
  book.tags = tags;
  book.price = Decimal<4>::from_double(-150.25);
  Book copy = book;
  EXPECT_EQ(*copy.spread, 0.5F);
  EXPECT_EQ(copy.price.units, -1502500);
  EXPECT_EQ(copy.price.to_double(), -150.25);
  ASSERT_EQ(copy.tags.size(), 3);
  EXPECT_TRUE(copy.tags[0] == symbol && "x" == copy.tags[1] && copy.tags[2] == String{""});
  EXPECT_TRUE(copy.tags[0] != copy.tags[1]);
  static_assert(!std::is_constructible_v<String, std::string>);
  static_assert(!std::is_constructible_v<Sequence<int>, std::vector<int>>);
}

struct Tables {
  penstock_type inner = type_of<std::int32_t>();
  penstock_field field{.name = "x", .type = &inner, .size = 4};
  penstock_type root{.version = PENSTOCK_TABLES_VERSION,
                     .kind = PENSTOCK_KIND_STRUCT,
                     .size = 8,
                     .fields = &field,
                     .field_count = 1};
};

TEST(Description, WrongTablesAreRefused) {
  const std::vector<std::pair<std::string, std::function<void(Tables&)>>> cases{
      {"its table has version 2", [](Tables& t) { t.root.version = 2; }},
      {"an event must be a struct", [](Tables& t) { t.root = t.inner; }},
      {"its fields are a null pointer", [](Tables& t) { t.root.fields = nullptr; }},
      {"at most 1024 fields", [](Tables& t) { t.root.field_count = SIZE_MAX; }},
      {"more than 32 bases", [](Tables& t) { t.root.base = &t.root; }},
      {"field 1 has no name", [](Tables& t) { t.field.name = nullptr; }},
      {"field 'x': its type is a null", [](Tables& t) { t.field.type = nullptr; }},
      {"nest more than 32 deep", [](Tables& t) { t.field.type = &t.root; }},
      {"field 'x': there is no kind", [](Tables& t) { t.inner.kind = 0; }},
      {"has 4 bytes, but its type has 8", [](Tables& t) { t.inner.size = 8; }},
      {"do not lie in a struct of 8", [](Tables& t) { t.field.offset = 6; }},
      {"its offset is 4294967296", [](Tables& t) { t.field.offset = std::size_t{1} << 32; }},
      {"are unknown", [](Tables& t) { t.field.flags = 4; }},
      {"only a sequence has a length", [](Tables& t) { t.field.length_size = 4; }},
      {"not an earlier field", [](Tables& t) { t.field.discriminator = "x"; }},
      {"changes nothing", [](Tables& t) { t.field.set_bits = [](void*, std::int64_t) {}; }},
      {"more than one bit-field",
       [](Tables& t) {
         t.field.set_bits = [](void* object, std::int64_t) { *static_cast<char*>(object) = 5; };
       }},
  };
  must(format_of(Tables{}.root));
  for (const auto& [message, spoil] : cases) {
    Tables tables;
    spoil(tables);
    const Result<ndr::FormatPtr> format = format_of(tables.root);
    ASSERT_FALSE(format) << message;
    EXPECT_THAT(format.error().message, HasSubstr(message));
  }
}

}  // namespace
}  // namespace penstock::client
