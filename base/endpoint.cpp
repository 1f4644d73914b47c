#include "base/endpoint.h"

#include <arpa/inet.h>

#include "base/number.h"

namespace penstock {

Result<Ipv4> parse_ipv4(std::string_view text) {
  if (text == "localhost") return kLoopback;
  in_addr address{};
  if (text.find('\0') != std::string_view::npos ||
      inet_pton(AF_INET, std::string{text}.c_str(), &address) != 1) {
    return fail("'{}' is not an IPv4 address, such as 239.1.1.7", text);
  }
  return Ipv4{ntohl(address.s_addr)};
}

Result<Subnet> parse_subnet(std::string_view text) {
  const std::size_t slash = text.find('/');
  Subnet subnet;
  TRY_ASSIGN(subnet.address, parse_ipv4(text.substr(0, slash)));
  if (slash == std::string_view::npos) return subnet;
  subnet.prefix_length = number_in<unsigned>(text.substr(slash + 1)).value_or(33);
  if (subnet.prefix_length <= 32) return subnet;
  return fail("the prefix of '{}' is not a number from 0 to 32", text);
}

Result<Endpoint> parse_endpoint(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) {
    return fail("'{}' has no port; write ADDR:PORT, as in 239.1.1.7:30001", text);
  }
  Endpoint endpoint;
  TRY_ASSIGN(endpoint.address, parse_ipv4(text.substr(0, colon)));
  endpoint.port = number_in<std::uint16_t>(text.substr(colon + 1)).value_or(0);
  if (endpoint.port == 0) {
    return fail("the port of '{}' is not a number from 1 to 65535", text);
  }
  return endpoint;
}

std::string to_string(Ipv4 address) {
  const std::uint32_t value = address.value;
  return fmt::format("{}.{}.{}.{}", value >> 24, value >> 16 & 0xFF, value >> 8 & 0xFF,
                     value & 0xFF);
}

std::string to_string(Subnet subnet) {
  return fmt::format("{}/{}", to_string(subnet.address), subnet.prefix_length);
}

std::string to_string(Endpoint endpoint) {
  return fmt::format("{}:{}", to_string(endpoint.address), endpoint.port);
}

}  // namespace penstock
