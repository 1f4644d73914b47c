#include "client/api_client.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "client/http.h"
#include "plant/state_folder.h"

namespace penstock::client {
namespace {

constexpr std::size_t kMaxAddresses = 8;
constexpr Duration kTimeToBeReady = std::chrono::milliseconds{500};
constexpr long kFirstErrorStatus = 300;
constexpr long kFirstPassingErrorStatus = 500;

std::string from_environment(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

Result<std::string> settle_address(std::string address) {
  if (address.empty()) address = from_environment("PENSTOCK_SOCKET");
  if (!address.empty()) return address;
  TRY_ASSIGN(const auto folder, plant::StateFolder::nearest());
  return folder.control_socket().string();
}

/// A socket that exists may have commas in its path.
Result<std::vector<std::string>> split_addresses(const std::string& all) {
  if (access(all.c_str(), F_OK) == 0) return std::vector{all};
  std::vector<std::string> addresses;
  for (std::size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
    start = std::min(all.find_first_not_of(' ', start), all.size());
    end = all.find(',', start);
    if (addresses.emplace_back(all.substr(start, end - start)).empty() ||
        addresses.size() > kMaxAddresses) {
      return fail("'{:.200}' is not 1 to {} addresses with commas between", all, kMaxAddresses);
    }
  }
  return addresses;
}

Result<std::string> settle_token(std::string token, std::string_view address) {
  if (token.empty()) token = from_environment("PENSTOCK_TOKEN");
  // One that was read from a file comes with its line's end.
  token.erase(token.find_last_not_of(" \t\r\n") + 1);
  if (token.empty()) return fail("penstockd at {} needs a token; set PENSTOCK_TOKEN", address);
  if (!std::ranges::all_of(token, [](char each) { return each > ' ' && each <= '~'; })) {
    return fail("the token for {} has a space, or a character that is not ASCII text", address);
  }
  return token;
}

Result<std::string> text_of_body(const Json& body) {
  if (body.is_null()) return "";
  // Replacing the bad bytes would quietly change what a filter means.
  for (const auto& [key, value] : body.items()) {
    if (plant::parse_json(plant::json_text(value)) != value) {
      return fail("the value of '{}' is not valid UTF-8", key);
    }
  }
  return plant::json_text(body);
}

Result<Json> result_of(ApiClient::Answer answer) {
  if (!answer) return fail("{}", answer.error().message);
  return std::move(*answer);
}

ApiClient::Answer answer_in(const HttpReply& http, std::string_view address) {
  Result<Json> reply = plant::parse_json(http.body);
  if (reply && reply->is_object()) {
    if (http.status < kFirstErrorStatus) return std::move(*reply);
    if (const Json& error = (*reply)["error"]; error.is_string()) {
      if (http.status < kFirstPassingErrorStatus) return fail("{}", error.get<std::string>());
      return unavailable("{}", error.get<std::string>());
    }
  }
  return unavailable("the answer from {} (HTTP {}) is not penstockd's", address, http.status);
}

}  // namespace

Result<ApiClient> ApiClient::make(Settings settings) {
  if (settings.timeout <= Duration::zero() || settings.timeout > kMaxDuration) {
    return fail("the timeout must be more than 0, and at most {}", format_duration(kMaxDuration));
  }
  TRY_ASSIGN(settings.address, settle_address(std::move(settings.address)));
  TRY_ASSIGN(std::vector<std::string> addresses, split_addresses(settings.address));
  if (std::ranges::any_of(addresses, is_tcp_address)) {
    TRY_ASSIGN(settings.token, settle_token(std::move(settings.token), settings.address));
  }
  return ApiClient{std::move(settings), std::move(addresses)};
}

Result<Json> ApiClient::get(std::string_view path) const {
  return result_of(call("GET", path, nullptr));
}

Result<Json> ApiClient::post(std::string_view path, const Json& body) const {
  return result_of(call("POST", path, body));
}

Result<> ApiClient::put(std::string_view path, const Json& body) const {
  TRY(result_of(call("PUT", path, body)));
  return {};
}

Result<Json> ApiClient::post_lines(std::string_view path, std::string lines) const {
  return result_of(send("POST", path, std::move(lines), {}));
}

Result<Json> ApiClient::patch(std::string_view path, const Json& body) const {
  return result_of(call("PATCH", path, body));
}

Result<> ApiClient::remove(std::string_view path) const {
  TRY(result_of(call("DELETE", path, nullptr)));
  return {};
}

Result<std::string> ApiClient::download(std::string_view path, const char* method) const {
  TRY_ASSIGN(std::string body, fetch(method, path, "", {}));
  return body;
}

Outcome<std::string> ApiClient::fetch(const char* method, std::string_view path, std::string body,
                                      const std::stop_token& stop) const {
  Result<HttpReply> http = exchange(method, path, std::move(body), stop);
  if (!http) return unavailable("{}", http.error().message);
  if (http->status >= kFirstErrorStatus) return setback_of(answer_in(*http, address()));
  return std::move(http->body);
}

ApiClient::Answer ApiClient::call(const char* method, std::string_view path, const Json& body,
                                  const std::stop_token& stop) const {
  TRY_ASSIGN(std::string text, text_of_body(body));
  return send(method, path, std::move(text), stop);
}

ApiClient::Answer ApiClient::send(const char* method, std::string_view path, std::string body,
                                  const std::stop_token& stop) const {
  const Result<HttpReply> http = exchange(method, path, std::move(body), stop);
  if (!http) return unavailable("{}", http.error().message);
  return answer_in(*http, address());
}

/// A change is sent just once, since one that gets no answer may have been made.
Result<HttpReply> ApiClient::exchange(const char* method, std::string_view path, std::string body,
                                      const std::stop_token& stop) const {
  std::size_t turn = *turn_;
  for (std::size_t tries = 0; addresses_.size() > 1 && tries < addresses_.size();
       ++tries, *turn_ = ++turn) {
    const Result<HttpReply> ready = client::exchange(
        {addresses_[turn % addresses_.size()], settings_.token, kTimeToBeReady, "GET", "/readyz"},
        stop);
    if (ready && ready->status < kFirstErrorStatus) break;
  }
  return client::exchange({addresses_[turn % addresses_.size()], settings_.token, settings_.timeout,
                           method, std::string{path}, std::move(body)},
                          stop);
}

ApiClient ApiClient::within(Duration timeout) const {
  ApiClient copy = *this;
  copy.settings_.timeout = std::min(settings_.timeout, timeout);
  return copy;
}

ApiClient ApiClient::waiting(Duration timeout) const {
  ApiClient copy = *this;
  copy.settings_.timeout = std::max(settings_.timeout, timeout);
  return copy;
}

std::vector<ApiClient> ApiClient::each() const {
  std::vector<ApiClient> all;
  all.reserve(addresses_.size());
  for (const std::string& one : addresses_) all.push_back({settings_, {one}});
  return all;
}

ApiClient ApiClient::apart() const {
  ApiClient copy{settings_, addresses_};
  *copy.turn_ = turn_->load();
  return copy;
}

Outcome<> ApiClient::ask_around(const std::function<Outcome<>(const ApiClient&)>& attempt) const {
  Outcome<> first = attempt(*this);
  if (first || !first.error().is_refusal) return first;
  Outcome<> verdict = first;
  for (std::size_t turn = *turn_ + 1, left = addresses_.size() - 1; left != 0; ++turn, --left) {
    const Outcome<> other = attempt({settings_, {addresses_[turn % addresses_.size()]}});
    if (other) {
      *turn_ = turn;
      return {};
    }
    if (!other.error().is_refusal)
      verdict = unavailable("{}; and {}", first.error().message, other.error().message);
  }
  return verdict;
}

std::string escaped(std::string_view text) {
  std::string result;
  for (const unsigned char byte : text) {
    result += std::isalnum(byte) != 0 ? fmt::format("{:c}", byte) : fmt::format("%{:02X}", byte);
  }
  return result;
}

std::string item_path(std::string_view collection, std::string_view name) {
  return fmt::format("{}/{}", collection, escaped(name));
}

}  // namespace penstock::client
