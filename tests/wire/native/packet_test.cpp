#include "wire/native/packet.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "wire/native/sources.h"

namespace penstock::wire::native {
namespace {

constexpr Header kHeader{.port = 0x0102, .session = 4, .number = 5};
constexpr FormatId kFormat{0xAABBCCDDEEFF};

std::vector<std::byte> written(const Body& body, const Header& header = kHeader) {
  std::vector<std::byte> bytes(kMaxDatagram + 1);
  bytes.resize(write(bytes.data(), header, body));
  return bytes;
}

std::string hex(Bytes bytes) {
  std::string text;
  for (const std::byte byte : bytes) text += fmt::format("{:02x}", static_cast<unsigned>(byte));
  return text;
}

std::vector<std::byte> record(std::string_view event) {
  std::vector<std::byte> bytes(Record::size_for(event.size()));
  Record::write_header(bytes.data(), kFormat, event.size());
  event.copy(reinterpret_cast<char*>(bytes.data() + kRecordHeaderSize), event.size());
  return bytes;
}

// These bytes are docs/protocol.md's. They may never change within version 1.
TEST(NativePacket, EveryKindHasItsDocumentedBytes) {
  const std::vector<std::byte> one = record("abc");
  const Piece piece{kFormat, 9, 6, bytes_of("abc")};
  const std::vector<std::pair<Body, std::string>> samples{
      {Events{one}, "0300ffeeddccbbaa6162630000000000"},
      {Fragment{piece}, "ffeeddccbbaa00000900000006000000616263"},
      {End{}, ""},
      {Open{piece, 7}, "ffeeddccbbaa000009000000060000000700000000000000616263"},
      {Ack{1, 2, 0x0300, 4, true}, "01000000020000030400000001000000"},
      {Refusal{"no"}, "6e6f"},
      {Unknown{}, ""},
      {Heartbeat{}, ""},
      {Description{piece}, "ffeeddccbbaa00000900000006000000616263"},
      {Expired{}, ""},
      {Request{1, {2, 3}, 4}, "010000000300000002000000000000000400"},
      {DescriptionRequest{kFormat}, "ffeeddccbbaa0000"},
      {Stale{}, ""},
      {Probe{}, ""},
      {Progress{7}, "07000000"}};
  ASSERT_EQ(samples.size(), std::variant_size_v<Body>);

  for (std::size_t kind = 1; const auto& [body, expected] : samples) {
    const std::vector<std::byte> bytes = written(body);
    EXPECT_EQ(hex(bytes), fmt::format("505301{:02x}0201000004000000000000000500000000000000{}",
                                      kind++, expected));
    const Packet parsed = parse(bytes).value();
    EXPECT_EQ(written(parsed.body, parsed.header), bytes);
  }
}

TEST(NativePacket, ADurablePublishersHaveTheirDocumentedBytes) {
  const std::vector<std::pair<Body, std::string>> samples{
      {Open{{kFormat, 9, 6, bytes_of("abc")}, 7, true},
       "ffeeddccbbaa008009000000060000000700000000000000616263"},
      {Ack{1, 2, 0x0300, 4, false, 5}, "010000000200000304000000020000000500000000000000"}};
  for (const auto& [body, expected] : samples) {
    const std::vector<std::byte> bytes = written(body);
    EXPECT_EQ(hex(Bytes{bytes}.subspan(kHeaderSize)), expected);
    EXPECT_EQ(written(parse(bytes).value().body), bytes);
  }
}

TEST(NativePacket, EndsStalenessOnlyWithAnEventOrAGap) {
  for (const FormatId format : {kViewNotice, FormatId{15}, kGapNotice, kFormat}) {
    std::vector<std::byte> bytes = record("12345678");
    Record::write_header(bytes.data(), format, 8);
    Sources sources;
    sources.hear({kHeader, Stale{}}, kLoopback, {});
    sources.hear({kHeader, Events{bytes, 1}}, kLoopback, {});
    EXPECT_EQ(sources.are_stale(), format != kGapNotice && format != kFormat);
  }
}

TEST(NativePacket, IsRefusedUnlessItsLengthsAddUp) {
  const std::vector<std::byte> one = record("abc");
  const std::vector<std::byte> empty = record("");
  const std::vector<std::byte> long_one = record(std::string(kMaxDatagram - 32, 'x'));
  ASSERT_TRUE(parse(written(Events{long_one})));
  const std::string too_long(kMaxDatagram - kHeaderSize + 1, 'x');
  const Bytes abc = bytes_of("abc");

  for (const Body& body : std::vector<Body>{
           Events{}, Events{Bytes{one}.first(11)}, Events{Bytes{one}.first(7)}, Events{empty},
           Fragment{{kFormat, 9, 7, abc}}, Fragment{{kFormat, 9, UINT32_MAX, abc}},
           Fragment{{kFormat, 9, 0}}, Fragment{{kGapNotice, 9, 0, abc}},
           Fragment{{kFormat, kMaxEventSize + 1, 0, abc}},
           Description{{kFormat, kMaxDescriptionSize + 1, 0, abc}}, Ack{.max_datagram = 512},
           Ack{.window = 1, .max_datagram = 511}, Refusal{too_long}}) {
    EXPECT_FALSE(parse(written(body))) << hex(written(body)).substr(0, 120);
  }
}

TEST(NativePacket, IsRefusedInAnotherVersionOrCutShort) {
  const std::vector<std::byte> whole = written(Request{});
  for (std::size_t size = 0; size < whole.size(); ++size) EXPECT_FALSE(parse({whole.data(), size}));
  for (std::size_t at = 0; at < 4; ++at) {
    std::vector<std::byte> other = whole;
    other[at] = std::byte{99};
    EXPECT_FALSE(parse(other));
  }
  EXPECT_FALSE(parse(written(End{}, {.session = 0, .number = 1})));
  EXPECT_FALSE(parse(written(End{}, {.session = 1, .number = 0})));
  EXPECT_FALSE(parse(written(End{}, {.session = 1, .number = UINT64_MAX})));
}

}  // namespace
}  // namespace penstock::wire::native
