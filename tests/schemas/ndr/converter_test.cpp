#include "schemas/ndr/converter.h"

#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/zeroed_array.h"
#include "schemas/ndr/check.h"
#include "schemas/ndr/value.h"
#include "tests/schemas/ndr/inventor.h"
#include "tests/support/conversions.h"
#include "tests/support/must.h"

namespace penstock::ndr::shapes {
namespace {

using namespace std::string_view_literals;
using Output = Converter::Output;
using testing::HasSubstr;

constexpr Abi kPackedSender{.byte_order = std::endian::big, .pointer_size = 4, .max_alignment = 1};

Result<Converter> converter_for(const FormatPtr& from, const FormatPtr& to, Output output) {
  return Converter::make({*from, "the sender"}, {*to, "the subscriber"}, output);
}

/// The result, which must be there.
Bytes converted(Converter& converter, Bytes event) {
  const std::optional<Bytes> result = converter.convert(event);
  if (!result) throw std::runtime_error{"the event was refused"};
  return *result;
}

template <typename T>
const T& converted_to(Converter& converter, Bytes event) {
  return *reinterpret_cast<const T*>(converted(converter, event).data());
}

/// Memory that ends at a page which cannot be read. Sanitizers do not see into machine code.
class Cliff {
 public:
  Cliff() { mprotect(edge(), static_cast<std::size_t>(getpagesize()), PROT_NONE); }

  Bytes put_at_edge(std::string_view event) {
    std::memcpy(edge() - event.size(), event.data(), event.size());
    return {edge() - event.size(), event.size()};
  }

 private:
  [[nodiscard]] std::byte* edge() const { return bytes_.begin() + kMaxEventSize; }

  ZeroedArray<std::byte> bytes_{2 * kMaxEventSize};
};

TEST(Converter, AgreesWithTheInterpreterAndWithAWalkOverValues) {
  constexpr std::uint64_t kPairs = 600;
  constexpr std::size_t kEvents = 8;
  Cliff cliff;
  std::size_t good_events = 0;
  for (std::uint64_t seed = 0; seed < kPairs; ++seed) {
    Inventor inventor{seed};
    const Shape sender = inventor.sender();
    const Abi abi = inventor.abi();
    const FormatPtr from = format_of(sender, abi);
    const Shape receiver = seed % 5 == 0 ? sender : inventor.receiver(sender);
    const FormatPtr to = format_of(receiver, seed % 3 == 0 ? abi : inventor.abi());
    if (!fit({*from, ""}, {*to, ""})) continue;
    ConversionOracle oracle{from, to};
    for (std::size_t i = 0; i < kEvents; ++i) {
      const std::string event = inventor.event(*from);
      ASSERT_TRUE(check(*from, bytes_of(event))) << "seed " << seed;
      ASSERT_EQ(oracle.fault_with(bytes_of(event)), "") << "seed " << seed;
      ASSERT_EQ(oracle.fault_with(cliff.put_at_edge(event)), "") << "seed " << seed;
      ASSERT_EQ(oracle.fault_with(cliff.put_at_edge(inventor.damaged(event))), "")
          << "seed " << seed;
    }
    good_events += oracle.converted();
  }
  EXPECT_GT(good_events, kPairs * kEvents * 3 / 2) << "too few pairs fit for this to test much";
}

TEST(Converter, GivesACompilersStructForA32BitBigEndianEvent) {
  struct Order {
    double weight;
    const char* venue;
    std::int64_t price;
    const std::uint32_t* fills;
    std::uint32_t fill_count;
    std::uint32_t padding;
    std::int32_t lean : 5;
    std::uint32_t flags : 4;
  };
  const auto from = format_of(record({{"price", signed_int(3)},
                                      {"flags", unsigned_int(1), 3},
                                      {"lean", signed_int(1), 4},
                                      {"venue", text(4)},
                                      {"unused", string()},
                                      {"fills", sequence(unsigned_int(2), 0, 1)},
                                      {"weight", real(4)}}),
                              kPackedSender);
  const auto to = format_of(record({{"weight", real(8)},
                                    {"venue", string()},
                                    {"price", signed_int(8)},
                                    {"fills", sequence(unsigned_int(4))},
                                    {"lean", signed_int(4), 5},
                                    {"flags", unsigned_int(4), 4}}));
  Converter converter = must(converter_for(from, to, Output::kStruct));
  const auto event =
      "\xff\xff\xfe\x6d"
      "IEX \0\0\0\0\0\0\0\x15\2\x3f\xc0\0\0\1\0\0\7"sv;
  const auto& order = converted_to<Order>(converter, bytes_of(event));
  EXPECT_EQ(order.weight, 1.5);
  EXPECT_STREQ(order.venue, "IEX");
  EXPECT_EQ(order.price, -2);
  EXPECT_THAT(std::vector(order.fills, order.fills + order.fill_count),
              testing::ElementsAre(256, 7));
  EXPECT_EQ(order.lean, -3);
  EXPECT_EQ(order.flags, 5);
}

TEST(Converter, CopiesNothingWhereLayoutsAgree) {
  const auto base = format_of(record({{"time", signed_int(8)}, {"price", real(8)}}, "Base"));
  const auto derived = format_of(
      record({{"time", signed_int(8)}, {"price", real(8)}, {"note", string()}}, "Derived"));
  const std::array<std::uint64_t, 3> event{1, 2, 0};
  for (const FormatPtr& from : {base, derived}) {
    for (const Output output : {Output::kStruct, Output::kEvent}) {
      Converter converter = must(converter_for(from, base, output));
      EXPECT_EQ(converted(converter, bytes_in(event)).data(), bytes_in(event).data());
    }
  }
}

TEST(Converter, PointsIntoTheEventUnlessThatIsMisaligned) {
  struct Samples {
    const char* name;
    const char* unit;
    const std::int64_t* values;
    std::uint32_t count;
  };
  const auto format = format_of(
      record({{"name", string()}, {"unit", string()}, {"values", sequence(signed_int(8))}}));
  const std::array<std::uint64_t, 6> event{32, 0, 40, 1, 'x', 77};
  Converter converter = must(converter_for(format, format, Output::kStruct));
  const auto& in_place = converted_to<Samples>(converter, bytes_in(event));
  EXPECT_EQ(static_cast<const void*>(in_place.name), &event[4]);
  EXPECT_STREQ(in_place.unit, "");
  EXPECT_EQ(static_cast<const void*>(in_place.values), &event[5]);

  const std::string shifted = "." + std::string{text_of(bytes_in(event))};
  const auto& moved = converted_to<Samples>(converter, bytes_of(shifted).subspan(1));
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(moved.values) % alignof(std::int64_t), 0);
  EXPECT_EQ(moved.values[0], 77);
}

TEST(Converter, AlignsAFlatStructAndFillsOutAShortOne) {
  const auto format = format_of(
      record({{"type", text(1)},
              {.name = "shares", .shape = signed_int(4), .on = "type", .labels = {'A'}}}));
  Converter converter = must(converter_for(format, format, Output::kStruct));
  alignas(4) const std::array<char, 9> shifted{'.', 'A', 0, 0, 0, 9};
  const Bytes whole = converted(converter, bytes_in(shifted).subspan(1));
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(whole.data()) % 4, 0);
  EXPECT_EQ(text_of(whole), "A\0\0\0\x09\0\0\0"sv);
  EXPECT_EQ(text_of(converted(converter, bytes_of("X"))), "X\0\0\0\0\0\0\0"sv);
  EXPECT_FALSE(converter.convert(bytes_of("A")));
}

TEST(Converter, LeavesNothingOfAnEarlierEvent) {
  const Shape shape =
      record({{"name", string()},
              {"sizes", sequence(record({{"size", unsigned_int(2), 0, true}}), 0, 1)}});
  const auto from = format_of(shape, kPackedSender);
  Converter used = must(converter_for(from, format_of(shape), Output::kEvent));
  Converter fresh = must(converter_for(from, format_of(shape), Output::kEvent));
  converted(used, bytes_of("\0\0\0\x09\0\0\0\0\0a long name\0"sv));
  const Bytes event = bytes_of("\0\0\0\x09\0\0\0\x0c\1ab\0\7\7\0"sv);
  EXPECT_EQ(text_of(converted(used, event)), text_of(converted(fresh, event)));
}

TEST(Converter, RefusesOnlyTheEventThatGrowsPastTheLimit) {
  const auto from = format_of(record({{"x", sequence(record({}))}}), kPackedSender);
  const auto to = format_of(record({{"x", sequence(record({{"pad", text(1U << 20), 0, true}}))}}));
  const auto event_of = [](std::uint8_t length) {
    return std::string{0, 0, 0, 8, 0, 0, 0, static_cast<char>(length)} + std::string(length, ' ');
  };
  Converter events = must(converter_for(from, to, Output::kEvent));
  EXPECT_FALSE(events.convert(bytes_of(event_of(16))));
  EXPECT_TRUE(events.convert(bytes_of(event_of(15))));
  Converter structs = must(converter_for(from, to, Output::kStruct));
  EXPECT_FALSE(structs.convert(bytes_of(event_of(128))));
  EXPECT_TRUE(structs.convert(bytes_of(event_of(16))));
}

TEST(Converter, TellsApartTwoLayoutsOfOneId) {
  // A search found these names.
  const auto from =
      format_of(record({{"n", unsigned_int(4)}, {"iytffa", unsigned_int(4), 0, true}}));
  const auto to = format_of(record({{"igbhld", unsigned_int(4), 0, true}, {"n", unsigned_int(4)}}));
  ASSERT_EQ(from->id(), to->id());
  std::string event(from->root().size, '\0');
  event.front() = 7;
  Converter converter = must(converter_for(from, to, Output::kEvent));
  EXPECT_EQ(converted(converter, bytes_of(event))[to->root().members.back().offset], std::byte{7});
}

TEST(Converter, SaysWhyItCannotBeMade) {
  const auto error_of = [](const Shape& from, const Shape& to, Abi abi = {}) {
    const auto converter = converter_for(format_of(from), format_of(to, abi), Output::kStruct);
    return converter ? "" : converter.error().message;
  };
  EXPECT_EQ(error_of(record({{"x", real(8)}}), record({{"x", real(4)}})),
            "field 'x': the sender's double does not fit the subscriber's float");
  const Shape named = record({{"x", string()}});
  EXPECT_THAT(error_of(named, named, kPackedSender), HasSubstr("pointers have 4 bytes"));

  // Each of the receiver's branches must test all of the sender's labels.
  Part source{.name = "x", .shape = boolean(), .on = "a"};
  Shape many = record({{"b", signed_int(4)}});
  for (std::int64_t label = 0; label < 2000; ++label) source.labels.push_back(label);
  for (std::int64_t label = 0; label < 250; ++label) {
    many.parts.push_back({"x", boolean(), 0, true, "b", {label}});
  }
  EXPECT_THAT(error_of(record({{"a", signed_int(4)}, many.parts[0], source}), many),
              HasSubstr("takes more than 262144 instructions"));
}

}  // namespace
}  // namespace penstock::ndr::shapes
