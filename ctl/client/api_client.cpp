#include "ctl/client/api_client.h"

#include <curl/curl.h>

#include <cctype>
#include <memory>
#include <nlohmann/json.hpp>

#include "plant/local_socket.h"

namespace penstock::ctl {
namespace {

constexpr std::size_t kMaxReply = std::size_t{1} << 30;
constexpr long kFirstErrorStatus = 300;

struct Exchange {
  CURLcode outcome = CURLE_FAILED_INIT;
  long status = 0;
  std::string reply;
};

std::size_t append(const char* data, std::size_t /*one*/, std::size_t size, std::string* reply) {
  if (reply->size() + size > kMaxReply) return 0;
  reply->append(data, size);
  return size;
}

Exchange perform(const plant::SocketName& socket, Duration timeout, const char* method,
                 std::string_view path, const std::string& body) {
  Exchange exchange;
  const std::unique_ptr<CURL, void (*)(CURL*)> owner{curl_easy_init(), curl_easy_cleanup};
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers{
      curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all};
  CURL* curl = owner.get();
  if (curl == nullptr) return exchange;

  const long milliseconds = std::chrono::ceil<std::chrono::milliseconds>(timeout).count();
  curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, socket.text().c_str());
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, milliseconds);
  curl_easy_setopt(curl, CURLOPT_URL, fmt::format("http://localhost{}", path).c_str());
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
  if (!body.empty()) {
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.c_str());
  }
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &exchange.reply);
  exchange.outcome = curl_easy_perform(curl);
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &exchange.status);
  return exchange;
}

}  // namespace

Result<Json> ApiClient::get(std::string_view path) const { return call("GET", path, {}); }

Result<Json> ApiClient::post(std::string_view path, const Json& body) const {
  return send("POST", path, body);
}

Result<> ApiClient::put(std::string_view path, const Json& body) const {
  TRY(send("PUT", path, body));
  return {};
}

Result<> ApiClient::patch(std::string_view path, const Json& body) const {
  TRY(send("PATCH", path, body));
  return {};
}

Result<> ApiClient::remove(std::string_view path) const {
  TRY(call("DELETE", path, {}));
  return {};
}

Result<Json> ApiClient::send(const char* method, std::string_view path, const Json& body) const {
  // Replacing the bad bytes would quietly change what a filter means.
  for (const auto& [key, value] : body.items()) {
    if (plant::parse_json(plant::json_text(value)) != value) {
      return fail("the value of '{}' is not valid UTF-8", key);
    }
  }
  return call(method, path, plant::json_text(body));
}

Result<Json> ApiClient::call(const char* method, std::string_view path,
                             const std::string& body) const {
  TRY_ASSIGN(const auto name, plant::SocketName::of(socket_));
  const Exchange exchange = perform(name, timeout_, method, path, body);
  if (exchange.outcome == CURLE_OPERATION_TIMEDOUT) {
    return fail("timed out: no answer from penstockd at {} within {}{}", socket_.string(),
                format_duration(timeout_),
                std::string_view{method} == "GET" ? "" : "; the change may still be made");
  }
  if (exchange.outcome == CURLE_COULDNT_CONNECT) {
    // libcurl does not keep the system's reason.
    const auto retry = plant::connect_to(socket_);
    return fail("cannot reach penstockd at {}; start it, or name its socket with --socket",
                retry ? socket_.string() : retry.error().message);
  }
  if (exchange.outcome != CURLE_OK) {
    return fail("lost penstockd at {}: {}", socket_.string(), curl_easy_strerror(exchange.outcome));
  }

  Result<Json> reply = plant::parse_json(exchange.reply);
  if (reply && reply->is_object()) {
    if (exchange.status < kFirstErrorStatus) return reply;
    if (const Json& error = (*reply)["error"]; error.is_string()) {
      return fail("{}", error.get<std::string>());
    }
  }
  return fail("the answer from {} (HTTP {}) is not penstockd's", socket_.string(), exchange.status);
}

std::string item_path(std::string_view collection, std::string_view name) {
  std::string path = fmt::format("{}/", collection);
  for (const unsigned char byte : name) {
    path += std::isalnum(byte) != 0 ? fmt::format("{:c}", byte) : fmt::format("%{:02X}", byte);
  }
  return path;
}

}  // namespace penstock::ctl
