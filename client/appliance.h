#pragma once

#include <stop_token>
#include <string>
#include <string_view>

#include "base/endpoint.h"
#include "client/api_client.h"
#include "client/setback.h"
#include "schemas/schema.h"

namespace penstock::client {

struct ChannelInfo {
  std::string schema;
  std::string framing;
  ndr::FormatPtr format;  ///< of the schema
  Endpoint address;       ///< where publishers send; its port is 0 while they cannot
  std::string via;        ///< the appliance's port that it runs on
  Ipv4 host;              ///< that port's address
  bool is_direct = false;
  bool has_journal = false;
  /// Every appliance of its cluster has the same list of events, so a subscriber can change over.
  bool has_one_list = false;
  std::vector<std::string> homes;  ///< in a cluster
  bool may_publish = true;
  std::optional<std::uint64_t> pass;  ///< for a channel that takes only registered publishers
  // Of a derived channel.
  std::string input_schema;
  bool has_output = false;
};

/// How to reach an appliance. Holds no connection, so it is copied freely and outlasts restarts.
class Appliance {
 public:
  using Settings = ApiClient::Settings;

  /// Settings that make no sense fail each call.
  explicit Appliance(Settings settings) : api_{ApiClient::make(std::move(settings))} {}
  explicit Appliance(ApiClient api) : api_{std::move(api)} {}

  [[nodiscard]] Outcome<ChannelInfo> channel(std::string_view name) const;
  [[nodiscard]] Outcome<ndr::FormatPtr> schema(std::string_view name) const;
  /// With all that its IDL says besides the layout.
  [[nodiscard]] Outcome<schemas::SchemaPtr> whole_schema(std::string_view name) const;

  [[nodiscard]] const Result<ApiClient>& api() const { return api_; }

 private:
  Result<ApiClient> api_;
};

/// A channel without its format, for one request less.
Outcome<ChannelInfo> locate_channel(const ApiClient& api, std::string_view name,
                                    const std::stop_token& stop = {});
/// The same at whichever address knows it, since an appliance may have missed its addition.
Outcome<ChannelInfo> locate_anywhere(const ApiClient& api, std::string_view name,
                                     const std::stop_token& stop);

/// Another appliance's queue of that name would be another queue. So none may be made while one is
/// silent, and all clients choose alike: by the order of the channel's `homes`.
Outcome<ApiClient> keeper_of_queue(const ApiClient& api, std::string_view queue,
                                   std::string_view channel, std::span<const std::string> homes);

}  // namespace penstock::client
