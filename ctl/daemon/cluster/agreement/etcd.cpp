#include "ctl/daemon/cluster/agreement/etcd.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <curl/curl.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <array>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/file_descriptor.h"
#include "base/number.h"
#include "client/http.h"

namespace penstock::ctl::cluster {

using plant::Json;

namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxEndpoints = 16;
constexpr std::size_t kKeysInPage = 256;
constexpr Duration kTimeForOneMember = 700ms;
constexpr Duration kTimeForPage = 3s;
/// Enough for etcd to choose a new leader.
constexpr Duration kPatience = 3s;
constexpr Duration kLongestWatch = 10s;

const Json& part_of(const Json& object, const char* key) {
  static const Json kNothing;
  return object.is_object() && object.contains(key) ? object.at(key) : kNothing;
}

/// The gateway writes 64-bit numbers as strings, and leaves out those that are 0.
template <typename T = Revision>
T number_in(const Json& object, const char* key) {
  const Json& text = part_of(object, key);
  T number = 0;
  return text.is_string() && absl::SimpleAtoi(text.get<std::string>(), &number) ? number : 0;
}

std::string bytes_in(const Json& object, const char* key) {
  std::string bytes;
  if (const Json& text = part_of(object, key); text.is_string())
    absl::Base64Unescape(text.get<std::string>(), &bytes);
  return bytes;
}

Revision revision_of(const Json& reply) { return number_in(part_of(reply, "header"), "revision"); }

/// A call that streams has its reply, or its error, one level down.
Result<Json> reply_in(std::string_view text) {
  Json reply = Json::parse(text, nullptr, false);
  if (!part_of(reply, "result").is_null()) return std::move(reply["result"]);
  if (!part_of(reply, "header").is_null()) return reply;
  const Json& error = part_of(reply, "error");
  const Json& message = error.is_string() ? error : part_of(error, "message");
  if (message.is_string()) return fail("{:.200}", message.get<std::string>());
  return fail("the answer is not from version 3 of its API");
}

}  // namespace

struct Etcd::Exchange {
  std::size_t turn = 0;
  const char* path = nullptr;
  std::string body;
  Duration timeout{};
  std::function<bool(std::string_view)> take;  ///< returns false to stop
  std::function<bool()> goes_on = [] { return true; };
};

Result<std::unique_ptr<Etcd>> Etcd::at(std::string_view endpoints, config::Cluster settings) {
  std::vector<std::string> urls = absl::StrSplit(std::string{endpoints}, ',');
  if (urls.size() > kMaxEndpoints)
    return fail("--cluster takes at most {} endpoints", kMaxEndpoints);
  for (std::string& url : urls) {
    absl::StripAsciiWhitespace(&url);
    if (url.ends_with('/')) url.pop_back();
    if (!client::is_tcp_address(url)) {
      return fail("--cluster takes etcd's members as HOST:PORT with commas between, not '{:.80}'",
                  url);
    }
    const bool has_tls = !settings.ca_file.empty() || !settings.certificate_file.empty();
    if (url == client::without_scheme(url)) url.insert(0, has_tls ? "https://" : "http://");
  }
  for (const std::string& file : {settings.ca_file, settings.certificate_file, settings.key_file}) {
    if (!file.empty() && access(file.c_str(), R_OK) != 0)
      return fail("cannot read {}, which [cluster] names: {}", file, errno_text());
  }
  return std::unique_ptr<Etcd>{new Etcd{std::move(urls), std::move(settings)}};
}

Result<> Etcd::perform(const Exchange& exchange) const {
  std::array<char, CURL_ERROR_SIZE> detail{};
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> owner{curl_easy_init(),
                                                                  curl_easy_cleanup};
  // A member that is cut off from its leader then says so, and ends its watches.
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers{
      curl_slist_append(curl_slist_append(nullptr, "Grpc-Metadata-Hasleader: true"), "Expect:"),
      curl_slist_free_all};
  CURL* curl = owner.get();
  if (curl == nullptr) return fail("cannot start libcurl");
  const std::string url = endpoints_[exchange.turn % endpoints_.size()] + exchange.path;
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
  curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(exchange.timeout / 1ms));
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(kTimeForOneMember / 1ms));
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, exchange.body.c_str());
  if (!settings_.ca_file.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, settings_.ca_file.c_str());
    curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  }
  if (!settings_.certificate_file.empty()) {
    curl_easy_setopt(curl, CURLOPT_SSLCERT, settings_.certificate_file.c_str());
    curl_easy_setopt(curl, CURLOPT_SSLKEY, settings_.key_file.c_str());
  }
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &exchange);
  curl_easy_setopt(
      curl, CURLOPT_WRITEFUNCTION,
      +[](const char* data, std::size_t /*one*/, std::size_t size, const Exchange* own) {
        return own->take({data, size}) ? size : 0;
      });
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &exchange);
  curl_easy_setopt(
      curl, CURLOPT_XFERINFOFUNCTION,
      +[](const Exchange* own, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
        return own->goes_on() ? 0 : 1;
      });
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail.data());
  const CURLcode outcome = curl_easy_perform(curl);
  if (outcome == CURLE_OK) return {};
  if (outcome == CURLE_GOT_NOTHING && url.starts_with("http:"))
    return fail("it has not answered; if it speaks TLS, give ca_file under [cluster]");
  // Otherwise the details have times in them, and each try would seem a new fault.
  const bool is_about_tls = url.starts_with("https:") && outcome != CURLE_COULDNT_CONNECT &&
                            outcome != CURLE_OPERATION_TIMEDOUT && detail.front() != '\0';
  return fail("{}", is_about_tls ? detail.data() : curl_easy_strerror(outcome));
}

Result<Json> Etcd::call(const char* path, const Json& body, Duration timeout) {
  std::size_t turn = turn_;
  std::string text;
  const auto take = [&](std::string_view part) { return !text.append(part).empty(); };
  Result<Json> reply =
      perform({turn, path, body.dump(), timeout, take}).and_then([&] { return reply_in(text); });
  if (reply) return reply;
  const std::string& member = endpoints_[turn % endpoints_.size()];
  turn_.compare_exchange_strong(turn, turn + 1);
  return fail("etcd at {}: {}", member, reply.error().message);
}

Result<Json> Etcd::ask(const char* path, const Json& body, Duration patience) {
  const Instant end = Clock::now() + patience;
  for (std::size_t tries = 1;; ++tries) {
    Result<Json> reply =
        call(path, body, body.contains("limit") ? kTimeForPage : kTimeForOneMember);
    const bool has_tried_all = tries % endpoints_.size() == 0;
    if (reply || (has_tried_all && Clock::now() >= end)) return reply;
    if (has_tried_all) std::this_thread::sleep_for(100ms);
  }
}

Json Etcd::range_of(const std::string& key, bool is_prefix) const {
  std::string whole = settings_.prefix + key;
  Json range{{"key", absl::Base64Escape(whole)}};
  ++whole.back();
  if (is_prefix) range["range_end"] = absl::Base64Escape(whole);
  return range;
}

Etcd::Record Etcd::record_in(const Json& pair) const {
  std::string key = bytes_in(pair, "key");
  return {key.erase(0, settings_.prefix.size()), bytes_in(pair, "value"),
          number_in(pair, "create_revision"), number_in(pair, "mod_revision")};
}

Result<Etcd::Listing> Etcd::list(const std::string& prefix) {
  Listing listing;
  Json request = range_of(prefix, true);
  request["limit"] = kKeysInPage;
  for (bool has_more = true; has_more;) {
    TRY_ASSIGN(const Json reply, ask("/v3/kv/range", request, kPatience));
    for (const Json& pair : part_of(reply, "kvs")) listing.records.push_back(record_in(pair));
    if (listing.revision == 0) request["revision"] = listing.revision = revision_of(reply);
    has_more = part_of(reply, "more") == true && !listing.records.empty();
    if (has_more)
      request["key"] = absl::Base64Escape(settings_.prefix + listing.records.back().key + '\0');
  }
  return listing;
}

Result<std::optional<Revision>> Etcd::transact(const std::vector<Condition>& conditions,
                                               const std::vector<Write>& writes) {
  Json request{{"compare", Json::array()}, {"success", Json::array()}};
  for (const auto& [key, revision, is_of_creation] : conditions) {
    Json& test = request["compare"].emplace_back(range_of(key, false));
    test["target"] = is_of_creation ? "CREATE" : "MOD";
    test[is_of_creation ? "create_revision" : "mod_revision"] = revision;
  }
  for (const auto& [key, value, lease] : writes) {
    Json operation = range_of(key, !value && key.ends_with('/'));
    if (value)
      operation.update({{"value", absl::Base64Escape(*value)}, {"lease", std::to_string(lease)}});
    request["success"].push_back(
        {{value ? "request_put" : "request_delete_range", std::move(operation)}});
  }
  // A read finds a member that works, since a write cannot be tried at one after another.
  TRY(ask("/v3/kv/range", range_of("state/plant", false), kPatience));
  const Result<Json> reply = call("/v3/kv/txn", request, kPatience);
  if (!reply) return fail("{}, though the change may have reached it", reply.error().message);
  return part_of(*reply, "succeeded") == true ? std::optional{revision_of(*reply)} : std::nullopt;
}

Result<LeaseId> Etcd::grant_lease() {
  return ask("/v3/lease/grant", {{"TTL", settings_.lease / 1s}}, {}).map([](const Json& reply) {
    return number_in<LeaseId>(reply, "ID");
  });
}

Result<bool> Etcd::renew_lease(LeaseId lease) {
  return ask("/v3/lease/keepalive", {{"ID", std::to_string(lease)}}, {}).map([](const Json& reply) {
    return number_in<std::int64_t>(reply, "TTL") > 0;
  });
}

void Etcd::revoke_lease(LeaseId lease) {
  std::ignore = call("/v3/lease/revoke", {{"ID", std::to_string(lease)}},
                     kTimeForOneMember);  // or it expires
}

Etcd::WatchEnd Etcd::watch(const std::string& prefix, Revision revision,
                           const std::function<void(std::vector<Record>)>& take,
                           const std::stop_token& stop) {
  Json request = range_of(prefix, true);
  request["start_revision"] = revision + 1;
  WatchEnd end = WatchEnd::kBroken;
  const auto take_reply = [&](std::string_view line) {
    const Result<Json> reply = reply_in(line);
    if (!reply) return false;
    if (number_in(*reply, "compact_revision") != 0) end = WatchEnd::kCompacted;
    std::vector<Record> changes;
    for (const Json& event : part_of(*reply, "events"))
      changes.push_back(record_in(part_of(event, "kv")));
    if (!changes.empty()) take(std::move(changes));
    return end != WatchEnd::kCompacted && part_of(*reply, "canceled") != true;
  };
  std::string text;
  const auto take_lines = [&](std::string_view part) {
    std::size_t searched = text.size();
    text.append(part);
    for (std::size_t size = 0;
         (size = text.find('\n', std::exchange(searched, 0))) != std::string::npos;
         text.erase(0, size + 1)) {
      if (!take_reply(std::string_view{text}.substr(0, size))) return false;
    }
    return true;
  };
  const std::size_t turn = turn_;
  std::ignore = perform({turn, "/v3/watch", Json{{"create_request", request}}.dump(), kLongestWatch,
                         take_lines, [&] { return !stop.stop_requested() && turn == turn_; }});
  return end;
}

}  // namespace penstock::ctl::cluster
