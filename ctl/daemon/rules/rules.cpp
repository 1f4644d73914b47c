#include "ctl/daemon/rules/rules.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "base/diagnostic.h"

namespace penstock::ctl {

Result<> check_port(const std::string& via, const Site& site) {
  if (via.empty() || std::ranges::find(site.ports, via) != site.ports.end()) return {};
  const std::vector<std::string_view> known{site.ports.begin(), site.ports.end()};
  return fail("there is no port '{}' (the configuration has {}){}", via, fmt::join(known, ", "),
              did_you_mean(via, known));
}

Result<> check_duration(std::string_view flag, Duration duration, DurationRange range) {
  if (duration >= range.least && duration <= range.most) return {};
  return fail("{} must be from {} to {}, not {}", flag, format_duration(range.least),
              format_duration(range.most), format_duration(duration));
}

Result<> check_host_or_group(Endpoint endpoint, const Site& site) {
  const Ipv4 address = endpoint.address;
  if (address.value == ~std::uint32_t{0} || site.broadcast_addresses.contains(address)) {
    return fail("{} is a broadcast address; name a host or a multicast group", to_string(endpoint));
  }
  const std::uint32_t first_byte = address.value >> 24;
  if (first_byte == 0 || first_byte >= 240) {
    return fail("{} names neither a host nor a multicast group", to_string(endpoint));
  }
  return {};
}

Result<> check_name(std::string_view kind, std::string_view name) {
  if (name.empty() || name.size() > kMaxName) {
    return fail("a {} name has 1 to {} characters, not {}", kind, kMaxName, name.size());
  }
  const auto is_word = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_'; };
  const auto is_allowed = [&](char byte) { return is_word(byte) || byte == '-' || byte == '.'; };
  if (is_word(name.front()) && std::ranges::all_of(name, is_allowed)) return {};
  return fail(
      "'{}' is not a valid {} name; use ASCII letters, digits and '_', and after the first "
      "character also '-' and '.'",
      name, kind);
}

}  // namespace penstock::ctl
