#pragma once

#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/endpoint.h"
#include "base/result.h"
#include "schemas/ndr/format.h"

namespace penstock::client {

struct ChannelInfo {
  std::string schema;
  std::string framing;
  ndr::FormatPtr format;  ///< of the schema
  Endpoint address;       ///< where publishers send, if its framing is native
};

/// How to reach an appliance. Holds no connection, so it is copied freely and outlasts restarts.
class Appliance {
 public:
  struct Settings {
    /// The path of a control socket, or `HOST:PORT`. Empty for `PENSTOCK_SOCKET`, or else the
    /// default state folder's.
    std::string address;
    std::string token;  ///< for TCP; empty for `PENSTOCK_TOKEN`
    Duration timeout = std::chrono::seconds{10};
  };

  explicit Appliance(Settings settings);

  [[nodiscard]] Result<ChannelInfo> channel(std::string_view name) const;
  [[nodiscard]] Result<ndr::FormatPtr> schema(std::string_view name) const;

 private:
  Settings settings_;
};

}  // namespace penstock::client
