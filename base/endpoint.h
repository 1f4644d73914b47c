#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace penstock {

inline constexpr std::size_t kIpAndUdpHeaders = 28;

/// An IPv4 address, in host byte order.
struct Ipv4 {
  std::uint32_t value = 0;

  [[nodiscard]] constexpr bool is_any() const { return value == 0; }
  [[nodiscard]] constexpr bool is_loopback() const { return value >> 24 == 127; }
  [[nodiscard]] constexpr bool is_multicast() const { return value >> 28 == 0xE; }
  friend constexpr auto operator<=>(Ipv4, Ipv4) = default;
};

inline constexpr Ipv4 kLoopback{0x7F000001};

/// A UDP address.
struct Endpoint {
  Ipv4 address;
  std::uint16_t port = 0;

  /// The endpoint as one number, for hash tables.
  [[nodiscard]] constexpr std::uint64_t key() const {
    return std::uint64_t{address.value} << 16 | port;
  }
  friend constexpr auto operator<=>(Endpoint, Endpoint) = default;
};

/// The addresses that start as one does.
struct Subnet {
  Ipv4 address;
  unsigned prefix_length = 32;

  [[nodiscard]] constexpr bool contains(Ipv4 host) const {
    return std::uint64_t{host.value ^ address.value} >> (32 - prefix_length) == 0;
  }
  friend constexpr bool operator==(Subnet, Subnet) = default;
};

Result<Ipv4> parse_ipv4(std::string_view text);

/// Reads `ADDR/BITS`, or one host's address.
Result<Subnet> parse_subnet(std::string_view text);

/// Reads `ADDR:PORT`. The address is dotted or `localhost`, and the port is 1 to 65535.
Result<Endpoint> parse_endpoint(std::string_view text);

std::string to_string(Ipv4 address);
std::string to_string(Endpoint endpoint);
std::string to_string(Subnet subnet);

}  // namespace penstock
