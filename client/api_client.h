#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "client/http.h"
#include "client/setback.h"
#include "plant/coding/json.h"

namespace penstock::client {

using plant::Json;

/// Calls penstockd's API. Each call makes its own connection, so any thread may make one.
/// A refusal comes back in the daemon's words, and any other failure names the address.
class ApiClient {
 public:
  struct Settings {
    /// The path of a control socket, or `[https://]HOST:PORT`. Empty for `PENSTOCK_SOCKET`, or else
    /// the default state folder's. Several of one cluster may have commas between, and each call
    /// then goes to one that is ready.
    std::string address;
    std::string token;  ///< for TCP; empty for `PENSTOCK_TOKEN`
    Duration timeout = std::chrono::seconds{10};
  };

  using Answer = Outcome<Json>;

  /// Settles the address and the token, and makes no call.
  static Result<ApiClient> make(Settings settings);

  [[nodiscard]] Result<Json> get(std::string_view path) const;
  [[nodiscard]] Result<Json> post(std::string_view path, const Json& body) const;
  [[nodiscard]] Result<> put(std::string_view path, const Json& body) const;
  [[nodiscard]] Result<Json> post_lines(std::string_view path, std::string lines) const;
  [[nodiscard]] Result<Json> patch(std::string_view path, const Json& body) const;
  [[nodiscard]] Result<> remove(std::string_view path) const;

  /// For a reply that is not JSON.
  [[nodiscard]] Result<std::string> download(std::string_view path,
                                             const char* method = "GET") const;

  /// The same for a caller that may try again, or give up.
  [[nodiscard]] Outcome<std::string> fetch(const char* method, std::string_view path,
                                           std::string body, const std::stop_token& stop) const;

  /// A null body is none. Gives up at once when asked to stop.
  [[nodiscard]] Answer call(const char* method, std::string_view path, const Json& body,
                            const std::stop_token& stop = {}) const;

  /// A client that waits no longer than `timeout`.
  [[nodiscard]] ApiClient within(Duration timeout) const;
  /// One that waits at least that long.
  [[nodiscard]] ApiClient waiting(Duration timeout) const;

  /// One for each of its addresses.
  [[nodiscard]] std::vector<ApiClient> each() const;
  /// For the address in use alone.
  [[nodiscard]] ApiClient pinned() const { return {settings_, {address()}}; }
  /// A copy that turns from one address to another by itself.
  [[nodiscard]] ApiClient apart() const;
  /// Makes the attempt, and after a refusal makes it at each other address. It turns to the first
  /// that agrees. A refusal comes back only if all have refused.
  Outcome<> ask_around(const std::function<Outcome<>(const ApiClient&)>& attempt) const;
  /// Has it and its copies try the next address first.
  void turn_away() const { ++*turn_; }

  /// The one in use.
  [[nodiscard]] const std::string& address() const {
    return addresses_[*turn_ % addresses_.size()];
  }
  [[nodiscard]] Duration timeout() const { return settings_.timeout; }

 private:
  ApiClient(Settings settings, std::vector<std::string> addresses)
      : settings_{std::move(settings)}, addresses_{std::move(addresses)} {}

  [[nodiscard]] Result<HttpReply> exchange(const char* method, std::string_view path,
                                           std::string body, const std::stop_token& stop) const;

  [[nodiscard]] Answer send(const char* method, std::string_view path, std::string body,
                            const std::stop_token& stop) const;

  Settings settings_;
  std::vector<std::string> addresses_;
  std::shared_ptr<std::atomic<std::size_t>> turn_ = std::make_shared<std::atomic<std::size_t>>();
};

/// Any text as one segment of a path, or one value of a query.
std::string escaped(std::string_view text);

/// The path of one item, as in `item_path("/v1/channels", name)`. Any name stays one segment.
std::string item_path(std::string_view collection, std::string_view name);

}  // namespace penstock::client
