#include "wire/capture/datagram.h"

#include <gtest/gtest.h>

#include "tests/wire/capture/recordings.h"

namespace penstock::wire::capture {
namespace {

Frame frame_of(const Blob& bytes, std::uint16_t link_type = 1) {
  return {.bytes = bytes_of(bytes), .wire_size = bytes.size(), .link_type = link_type};
}

std::optional<Skip> skip_of(const Frame& frame) {
  const auto datagram = datagram_of(frame);
  return datagram ? std::nullopt : std::optional{datagram.error()};
}

std::vector<std::pair<std::uint16_t, Blob>> every_link_type(const Blob& packet) {
  const Blob vlan = number(0x8100008D, 4);
  return {{1, ethernet(packet)},
          {1, ethernet(packet, vlan)},
          {1, ethernet(packet, number(0x88A80007, 4) + vlan)},
          {113, Blob(14, '\0') + number(0x0800, 2) + packet},
          {113, Blob(14, '\0') + vlan + number(0x0800, 2) + packet},
          {276, number(0x0800, 2) + Blob(18, '\0') + packet},
          {0, number(2, 4, kLittle) + packet},
          {108, number(2, 4, kBig) + packet},
          {101, packet},
          {228, packet}};
}

TEST(Datagram, IsFoundUnderEveryLinkTypeWithoutTheTapsTrailer) {
  for (const auto& [link_type, bytes] : every_link_type(ip("payload") + "trailer")) {
    const auto datagram = datagram_of(frame_of(bytes, link_type));
    ASSERT_TRUE(datagram) << link_type;
    EXPECT_EQ(text_of(datagram->payload), "payload");
    EXPECT_EQ(datagram->destination, kLineA);
  }
}

TEST(Datagram, IsFoundAfterIpOptions) {
  Blob packet = ip("payload").insert(20, Blob(4, '\1'));
  packet[0] = 0x46;
  EXPECT_EQ(text_of(datagram_of(frame_of(packet, 101)).value().payload), "payload");
}

TEST(Datagram, NamesTheReasonForEachSkip) {
  const auto with_byte = [](std::size_t at, char value) {
    Blob bytes = ethernet(ip("payload"));
    bytes[at] = value;
    return skip_of(frame_of(bytes));
  };
  EXPECT_EQ(skip_of(frame_of(ip("payload"), 105)), Skip::kUnknownLink);
  EXPECT_EQ(with_byte(13, 0x06), Skip::kNotIpv4);
  EXPECT_EQ(with_byte(14, 0x65), Skip::kNotIpv4);
  EXPECT_EQ(with_byte(23, 6), Skip::kNotUdp);
  EXPECT_EQ(with_byte(20, 0x20), Skip::kFragment);
  EXPECT_EQ(with_byte(21, 1), Skip::kFragment);
  EXPECT_EQ(with_byte(14, 0x44), Skip::kBadHeader);
  EXPECT_EQ(with_byte(39, 7), Skip::kBadHeader);
  EXPECT_EQ(with_byte(39, 16), Skip::kBadHeader);
}

TEST(Datagram, BlamesTheSnapLengthWhereverItCuts) {
  for (const auto& [link_type, bytes] : every_link_type(ip("payload"))) {
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      // An exact allocation, so that the sanitizer sees any read past the cut.
      const Bytes start = bytes_of(bytes).first(size);
      const std::vector<std::byte> cut{start.begin(), start.end()};
      EXPECT_EQ(skip_of({.bytes = cut, .wire_size = bytes.size(), .link_type = link_type}),
                Skip::kSnapped);
    }
  }
}

}  // namespace
}  // namespace penstock::wire::capture
