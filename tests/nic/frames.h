#pragma once

#include <rte_ip.h>

#include <string>
#include <string_view>

#include "nic/ring_peer.h"

/// Frames spelt out byte by byte, so that the port's own writers are not their oracle.
/// The port is 02:00:00:00:00:aa at 10.0.0.2, and its neighbour 02:00:00:00:00:09 at 10.0.0.9.
namespace penstock::nic {

inline Frame from_hex(std::string_view text) {
  std::string digits{text};
  std::erase(digits, ' ');
  Frame frame;
  for (std::size_t i = 0; i < digits.size(); i += 2) {
    frame.push_back(static_cast<std::byte>(std::stoi(digits.substr(i, 2), nullptr, 16)));
  }
  return frame;
}

inline void set_checksum(MutableBytes bytes, std::size_t offset) {
  store<std::uint16_t>(&bytes[offset], 0, std::endian::native);
  store<std::uint16_t>(&bytes[offset], ~rte_raw_cksum(bytes.data(), bytes.size()),
                       std::endian::native);
}

inline constexpr std::size_t kIpAt = 14;
inline constexpr std::size_t kUdpAt = 34;

inline Frame with_ip_checksum(Frame frame) {
  const std::size_t size = std::to_integer<std::size_t>(frame[kIpAt] & std::byte{0xF}) * 4;
  set_checksum(std::span{frame}.subspan(kIpAt, size), 10);
  return frame;
}

/// An untagged ICMP or IGMP frame, with both of its checksums filled in.
inline Frame message_frame(std::string_view headers, std::string_view message) {
  Frame frame = from_hex(headers);
  Frame body = from_hex(message);
  set_checksum(body, 2);
  frame.insert(frame.end(), body.begin(), body.end());
  store_big<std::uint16_t>(&frame[kIpAt + 2], frame.size() - kIpAt);
  return with_ip_checksum(frame);
}

inline Frame igmp_query(std::string_view message) {
  return message_frame(
      "01005e000001 020000000009 0800  4600 0000 0000 0000 0102 0000 0a000009 e0000001 94040000",
      message);
}

inline const Frame kGeneralQueryV3 = igmp_query("11 0a 0000 00000000 02 01 0000");
inline const Frame kGeneralQueryV2 = igmp_query("11 0a 0000 00000000");

inline const Frame kArpRequestForPort = from_hex(
    "ffffffffffff 020000000009 0806  0001 0800 06 04 0001"
    "020000000009 0a000009 000000000000 0a000002");
inline const Frame kArpReplyToPort = from_hex(
    "0200000000aa 020000000009 0806  0001 0800 06 04 0002"
    "020000000009 0a000009 0200000000aa 0a000002");
inline const Frame kArpRequestFromPort = from_hex(
    "ffffffffffff 0200000000aa 0806  0001 0800 06 04 0001"
    "0200000000aa 0a000002 000000000000 0a000009");

inline const Frame kPing =
    message_frame("0200000000aa 020000000009 0800  4500 0000 0000 0000 4001 0000 0a000009 0a000002",
                  "08 00 0000 1234 0001 616263");

}  // namespace penstock::nic
