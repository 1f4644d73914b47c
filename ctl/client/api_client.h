#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "base/clock.h"
#include "base/result.h"
#include "plant/json.h"

namespace penstock::ctl {

using plant::Json;

/// Calls penstockd's API. Each call makes its own connection, so any thread may make one.
/// A refusal comes back in the daemon's words, and any other failure names the socket.
class ApiClient {
 public:
  ApiClient(std::filesystem::path socket, Duration timeout)
      : socket_{std::move(socket)}, timeout_{timeout} {}

  [[nodiscard]] Result<Json> get(std::string_view path) const;
  [[nodiscard]] Result<Json> post(std::string_view path, const Json& body) const;
  [[nodiscard]] Result<> put(std::string_view path, const Json& body) const;
  [[nodiscard]] Result<> patch(std::string_view path, const Json& body) const;
  [[nodiscard]] Result<> remove(std::string_view path) const;

 private:
  Result<Json> send(const char* method, std::string_view path, const Json& body) const;
  Result<Json> call(const char* method, std::string_view path, const std::string& body) const;

  std::filesystem::path socket_;
  Duration timeout_;
};

/// The path of one item, as in `item_path("/v1/channels", name)`. Any name stays one segment.
std::string item_path(std::string_view collection, std::string_view name);

}  // namespace penstock::ctl
