#include "ctl/daemon/watching/preview.h"

#include <absl/cleanup/cleanup.h>

#include <tuple>

#include "base/diagnostic.h"
#include "base/random.h"
#include "client/os/datagram_socket.h"
#include "client/subscriber.h"
#include "ctl/daemon/watching/watch.h"
#include "schemas/ndr/json.h"

namespace penstock::ctl {
namespace {

struct PreviewRequest {
  std::string channel;
  std::string filter;
  std::size_t limit = 20;
  Duration wait = std::chrono::seconds{1};
};

Result<> read_preview_key(PreviewRequest& wanted, const std::string& key, const Json& value) {
  constexpr std::array<std::string_view, 4> kKeys{"channel", "filter", "limit", "wait"};
  if (std::ranges::count(kKeys, key) == 0) {
    return fail("unknown key '{}'{}", key, did_you_mean(key, kKeys));
  }
  if (key == "limit") {
    if (!value.is_number_unsigned() || value < 1 || value > kMaxPreviewEvents) {
      return fail("limit: expected a number from 1 to {}", kMaxPreviewEvents);
    }
    wanted.limit = value;
    return {};
  }
  if (!value.is_string()) return fail("{}: expected a string, found {}", key, value.type_name());
  if (key == "channel") wanted.channel = value;
  if (key == "filter") wanted.filter = value;
  if (key != "wait") return {};
  const Result<Duration> wait = parse_duration(value.get<std::string>());
  if (!wait || *wait > kMaxPreviewWait) {
    return fail("wait: expected a duration of at most {}", format_duration(kMaxPreviewWait));
  }
  wanted.wait = *wait;
  return {};
}

Result<PreviewRequest> preview_in(const Request& request) {
  TRY_ASSIGN(const Json body, object_without({}, request.body));
  PreviewRequest wanted;
  for (const auto& item : body.items()) TRY(read_preview_key(wanted, item.key(), item.value()));
  if (wanted.channel.empty()) return fail("the key 'channel' is missing");
  return wanted;
}

/// Another request by the same caller.
Outcome<Response> ask_as(Request request, const Backend& backend, std::string method,
                         std::vector<std::string> path, std::string body = {}) {
  request.method = std::move(method);
  request.path = std::move(path);
  request.body = std::move(body);
  request.is_from_penstockd = true;
  return answer(backend, request);
}

/// On this host's address on the route to the channel's port.
Result<client::Subscriber> listen_near(const std::string& host, const ndr::FormatPtr& format) {
  TRY_ASSIGN(const Ipv4 address, parse_ipv4(host));
  TRY_ASSIGN(const client::Route route, client::route_to(address));
  auto joined = client::Subscriber::join({.lines = {{.to = {route.source}}}, .format = format});
  if (!joined) return fail("{}", joined.error().message);
  return std::move(*joined);
}

Json collect_events(client::Subscriber& subscriber, const ndr::FormatPtr& format,
                    const PreviewRequest& wanted) {
  const ndr::Printer printer{format, ndr::Printer::Style::kWords};
  const Instant end = Clock::now() + wanted.wait;
  Json events = Json::array();
  for (Instant now = Clock::now(); now < end && events.size() < wanted.limit; now = Clock::now()) {
    const auto delivery = subscriber.next(end - now);
    if (!delivery) break;
    if (!*delivery || (*delivery)->kind != client::Delivery::Kind::kEvent) continue;
    std::string text;
    printer.append(text, (*delivery)->event);
    if (text.size() > kMaxPreviewEventText) text.replace(kMaxPreviewEventText, text.npos, "...");
    events.push_back(std::move(text));
  }
  return events;
}

Reply run_preview(const PreviewRequest& wanted, const Backend& backend, const Request& request) {
  const auto shown = ask_as(request, backend, "GET", {"v1", "channels", wanted.channel});
  if (!shown) return tl::unexpected{shown.error()};
  TRY_ASSIGN(const Json channel, plant::parse_json(shown->body));
  if (channel.at("host").is_null()) {
    return refuse(Refusal::Kind::kUnavailable,
                  fmt::format("channel '{}' is not running", wanted.channel));
  }
  const std::string schema_name = channel.at("schema");
  TRY_ASSIGN(const KnownSchemaPtr known, backend.deployment.view().inventory.schema(schema_name));
  const ndr::FormatPtr& format = known->schema->format;
  Result<client::Subscriber> subscriber = listen_near(channel.at("host"), format);
  if (!subscriber) {
    return refuse(
        Refusal::Kind::kUnavailable,
        "penstockd cannot receive from the channel's port: " + subscriber.error().message);
  }

  const std::vector<std::string> lease{"v1", "leases", "preview-" + random_name()};
  const auto held = ask_as(request, backend, "PUT", lease,
                           plant::json_text({{"channel", wanted.channel},
                                             {"filter", wanted.filter},
                                             {"to", to_string(subscriber->endpoint())},
                                             {"framing", "native"},
                                             {"via", channel.at("via")}}));
  if (!held) return tl::unexpected{held.error()};
  Json events = collect_events(*subscriber, format, wanted);
  std::ignore = ask_as(request, backend, "DELETE", lease);  // or else it runs out
  return Json{{"events", std::move(events)}};
}

}  // namespace

Reply preview(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const PreviewRequest wanted, preview_in(request));
  if (!backend.watch.preview_seats().try_acquire()) {
    return refuse(Refusal::Kind::kUnavailable,
                  fmt::format("{} previews are running, which is the limit", Watch::kMaxPreviews));
  }
  const absl::Cleanup leave = [&] { backend.watch.preview_seats().release(); };
  return run_preview(wanted, backend, request);
}

}  // namespace penstock::ctl
