#pragma once

#include "base/endpoint.h"

namespace penstock::client::files {

/// For the addresses among the settings, which an empty text leaves out.
template <typename T>
Result<T> parse_or_none(std::string_view text, Result<T> (*parse)(std::string_view)) {
  return text.empty() ? T{} : parse(text);
}

inline Result<> check_own_address(Ipv4 address) {
  if (address.is_multicast()) return fail("{} is not an address of this host", to_string(address));
  return {};
}

}  // namespace penstock::client::files
