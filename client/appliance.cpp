#include "client/appliance.h"

#include <charconv>
#include <map>
#include <nlohmann/json.hpp>
#include <vector>

#include "client/http.h"
#include "client/os/datagram_socket.h"
#include "schemas/catalog.h"

namespace penstock::client {
namespace {

/// Empty unless the key holds a string.
std::string text_at(const Json& reply, const char* key) {
  const auto found = reply.find(key);
  return found != reply.end() && found->is_string() ? found->get<std::string>() : "";
}

std::optional<std::uint64_t> pass_in(const Json& channel) {
  const std::string hex = text_at(channel, "pass");
  std::uint64_t pass = 0;
  const auto [end, error] = std::from_chars(hex.data(), hex.data() + hex.size(), pass, 16);
  return error == std::errc{} ? std::optional{pass} : std::nullopt;
}

Result<ndr::FormatPtr> parse_description(std::string_view hex) {
  std::vector<std::byte> bytes;
  for (; hex.size() >= 2; hex.remove_prefix(2)) {
    std::uint8_t byte = 0;
    if (std::from_chars(hex.data(), hex.data() + 2, byte, 16).ptr != hex.data() + 2) break;
    bytes.push_back(std::byte{byte});
  }
  if (!hex.empty()) return fail("it is not hexadecimal");
  return ndr::Format::parse(bytes);
}

/// False too where only a name server could tell.
bool is_on_another_host(const ApiClient& api) {
  const Result<Endpoint> listener = parse_endpoint(without_scheme(api.address()));
  if (!listener || listener->address.is_loopback() || listener->address.is_any()) return false;
  const Result<Route> route = route_to(listener->address);
  return route && route->source != listener->address;
}

}  // namespace

Outcome<ChannelInfo> locate_channel(const ApiClient& api, std::string_view name,
                                    const std::stop_token& stop) {
  if (name.empty()) return fail("the channel's name is empty");
  const ApiClient::Answer reply = api.call("GET", item_path("/v1/channels", name), nullptr, stop);
  if (!reply) return setback_of(reply);
  const Result<Ipv4> host = parse_ipv4(text_at(*reply, "host"));
  if (!host) return unavailable("the port of channel '{}' has no address yet", name);
  const Json derived = reply->value("derived", Json{});
  const Json spread = reply->value("cluster", Json{});
  std::vector<std::string> homes;
  for (const Json& home : spread.is_object() ? spread.value("homes", Json{}) : Json{}) {
    if (home.is_string()) homes.push_back(home);
  }
  return ChannelInfo{
      .schema = text_at(*reply, "schema"),
      .framing = text_at(*reply, "framing"),
      .address = parse_endpoint(text_at(*reply, "address")).value_or(Endpoint{}),
      .via = text_at(*reply, "via"),
      .host = *host,
      .is_direct = reply->value("direct", Json{}) == true,
      .has_journal = reply->value("journal", Json{}).is_object(),
      .has_one_list = spread.is_object() &&
                      (homes.size() == 1 || !reply->value("publishers", Json{}).is_null()),
      .homes = homes,
      .may_publish = reply->value("may_publish", Json{}) != false,
      .pass = pass_in(*reply),
      .input_schema = text_at(*reply, "input_schema"),
      .has_output = derived.is_object() && derived.value("has_output", Json{}) == true};
}

Outcome<ChannelInfo> locate_anywhere(const ApiClient& api, std::string_view name,
                                     const std::stop_token& stop) {
  ChannelInfo info;
  const Outcome<> found = api.ask_around([&](const ApiClient& one) {
    return locate_channel(one, name, stop).map([&](const ChannelInfo& there) { info = there; });
  });
  return found.map([&] { return std::move(info); });
}

Outcome<ApiClient> keeper_of_queue(const ApiClient& api, std::string_view queue,
                                   std::string_view channel, std::span<const std::string> homes) {
  const std::vector<ApiClient> all = api.each();
  if (all.size() == 1) return api.pinned();
  std::map<std::size_t, const ApiClient*> having;
  std::map<std::size_t, const ApiClient*> lacking;
  std::optional<std::string> silence;
  for (const ApiClient& one : all) {
    const ApiClient::Answer status = one.call("GET", "/v1/status", nullptr);
    const ApiClient::Answer shown =
        status ? one.call("GET", item_path("/v1/queues", queue), nullptr) : status;
    if (!shown && !shown.error().is_refusal) silence = shown.error().message;
    if (!status) continue;
    const auto home = std::ranges::find(homes, text_at(status->value("cluster", Json{}), "name"));
    const bool has_it = shown && text_at(*shown, "channel") == channel;
    if (has_it && home != homes.end()) return one;
    (has_it ? having : lacking).try_emplace(home - homes.begin(), &one);
  }
  if (!having.empty()) return *having.begin()->second;
  if (silence) return unavailable("cannot tell where '{}' is: {}", queue, *silence);
  return homes.empty() || lacking.empty() ? api.pinned() : *lacking.begin()->second;
}

Outcome<ChannelInfo> Appliance::channel(std::string_view name) const {
  TRY_ASSIGN(const ApiClient api, Result<ApiClient>{api_});
  Outcome<ChannelInfo> info = locate_channel(api, name);
  if (!info) return info;
  if (info->host.is_loopback() && is_on_another_host(api)) {
    return fail("channel '{}' runs on {} at {}, which no other host can reach", name,
                to_string(info->host), api.address());
  }
  const Outcome<ndr::FormatPtr> format = schema(info->schema);
  if (!format) return setback_of(format);
  info->format = *format;
  return info;
}

Outcome<ndr::FormatPtr> Appliance::schema(std::string_view name) const {
  TRY_ASSIGN(const ApiClient api, Result<ApiClient>{api_});
  const ApiClient::Answer reply = api.call("GET", item_path("/v1/schemas", name), nullptr);
  if (!reply) return setback_of(reply);
  const Result<ndr::FormatPtr> format = parse_description(text_at(*reply, "description"));
  if (!format) {
    return fail("cannot read the description of {} from {}: {}", name, api.address(),
                format.error().message);
  }
  return *format;
}

Outcome<schemas::SchemaPtr> Appliance::whole_schema(std::string_view name) const {
  TRY_ASSIGN(const ApiClient api, Result<ApiClient>{api_});
  const ApiClient::Answer reply = api.call("GET", item_path("/v1/schemas", name), nullptr);
  if (!reply) return setback_of(reply);
  TRY_ASSIGN(schemas::SchemaPtr schema,
             schemas::open_schema(text_at(*reply, "name"), text_at(*reply, "idl")));
  return schema;
}

}  // namespace penstock::client
