#pragma once

#include <string>

#include "client/files/manifest.h"
#include "client/peers/card.h"
#include "client/publisher.h"

namespace penstock::client::files {

using CastKey = std::array<std::uint8_t, 32>;

/// A sender's word that it has a file, as an event of the built-in schema `file` carries it.
struct Offer {
  std::string name;
  std::string attributes;  ///< as `desk=fx;kind=close`
  Content content;
  Card sender;
  Endpoint group;  ///< where it multicasts; the port is 0 if it does not
  CastKey key{};
};

/// A good name can only be that of a plain, visible entry of a folder.
Result<> check_file_name(std::string_view name);
Result<> check(const Offer& offer);

Outcome<> publish(Publisher& publisher, const Offer& offer);
/// Of an event that was delivered as a struct. It has yet to be checked.
Offer offer_in(Bytes event);

}  // namespace penstock::client::files
