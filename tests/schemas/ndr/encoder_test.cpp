#include "schemas/ndr/encoder.h"

#include <gtest/gtest.h>

#include <array>

#include "schemas/ndr/check.h"
#include "schemas/ndr/value.h"
#include "tests/support/formats.h"
#include "tests/support/must.h"

namespace penstock::ndr::shapes {
namespace {

template <typename T>
struct Sequence {
  const T* first = nullptr;
  std::uint32_t length = 0;
};

struct Report {
  const char* title = nullptr;
  Sequence<double> samples;
  Sequence<const char*> tags;
  const char* note = nullptr;
  bool has_note = false;
};

Shape report() {
  return record({{"title", string(8)},
                 {"samples", sequence(real(8))},
                 {"tags", sequence(string(), 3)},
                 {"note", string(), 0, true}});
}

std::string joined(std::span<const Bytes> pieces) {
  std::string event;
  for (const Bytes piece : pieces) event += text_of(piece);
  return event;
}

TEST(Encoder, GivesAFlatStructWhereItLies) {
  const std::array<double, 4> object{};
  Encoder encoder = must(Encoder::make(format_of(record({{"x", array(real(8), 4)}}))));
  const auto pieces = must(encoder.encode(&object));
  ASSERT_EQ(pieces.size(), 1);
  EXPECT_EQ(static_cast<const void*>(pieces[0].data()), &object);
  EXPECT_EQ(pieces[0].size(), sizeof object);
}

TEST(Encoder, MakesOffsetsOfPointersAndBorrowsLongSequences) {
  const std::vector<double> samples(1000, 2.5);
  const std::array<const char*, 3> tags{"a", nullptr, "ccc"};
  const auto* wild = reinterpret_cast<const char*>(1);
  const Report object{"noon", {samples.data(), 1000}, {tags.data(), 3}, wild, false};
  const FormatPtr format = format_of(report());
  Encoder encoder = must(Encoder::make(format));
  const auto pieces = must(encoder.encode(&object));
  ASSERT_EQ(pieces.size(), 3);
  EXPECT_EQ(static_cast<const void*>(pieces[1].data()), samples.data());

  const std::string event = joined(pieces);
  ASSERT_TRUE(check(*format, bytes_of(event)));
  const Value root{*format, bytes_of(event)};
  EXPECT_EQ(root.find("title")->text(), "noon");
  EXPECT_EQ(root.find("samples")->reference() % alignof(double), 0);
  EXPECT_EQ(root.find("samples")->element(999).real(), 2.5);
  EXPECT_EQ(root.find("tags")->element(1).text(), "");
  EXPECT_EQ(root.find("tags")->element(2).text(), "ccc");
  EXPECT_FALSE(root.find("note"));
}

TEST(Encoder, FindsALengthThatComesBeforeItsPointer) {
  const struct {
    std::uint64_t length;
    const char* letters;
  } object{2, "abc"};
  const Part letters{.name = "letters", .shape = sequence(text(1)), .counted_by = "length"};
  Encoder encoder = must(Encoder::make(format_of(record({{"length", unsigned_int(8)}, letters}))));
  EXPECT_EQ(joined(must(encoder.encode(&object))).substr(sizeof object), "ab");
}

TEST(Encoder, RefusesByFieldAndGoesOn) {
  Encoder encoder = must(Encoder::make(format_of(report())));
  const auto error_of = [&](const Report& object) {
    const auto pieces = encoder.encode(&object);
    return pieces ? "" : pieces.error().message;
  };
  const double sample = 0;
  const std::array<const char*, 4> tags{};
  EXPECT_EQ(error_of({.title = "afternoon"}),
            "field 'title': it has 9 characters, and its bound is 8");
  EXPECT_EQ(error_of({.tags = {tags.data(), 4}}),
            "field 'tags': it has 4 elements, and its bound is 3");
  EXPECT_EQ(error_of({.samples = {nullptr, 2}}),
            "field 'samples': its length is 2, but its pointer is null");
  EXPECT_EQ(error_of({.samples = {&sample, 1U << 21}}),
            "field 'samples': it takes the event past the limit of 16777216 bytes");
  EXPECT_EQ(error_of({}), "");
}

TEST(Encoder, NeedsThisHostsPointers) {
  EXPECT_FALSE(Encoder::make(format_of(report(), {.pointer_size = 4})));
  EXPECT_TRUE(Encoder::make(format_of(record({{"x", real(8)}}), {.pointer_size = 4})));
}

}  // namespace
}  // namespace penstock::ndr::shapes
