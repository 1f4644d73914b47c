#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ctl/daemon/refusal.h"

struct MHD_Daemon;

namespace penstock::ctl {

inline constexpr std::size_t kMaxRequestBody = std::size_t{1} << 20;
inline constexpr std::size_t kMaxRequestHead = std::size_t{32} << 10;
inline constexpr unsigned kMaxConnections = 512;
inline constexpr std::chrono::seconds kMaxIdleTime{30};

struct Request {
  std::string method;
  std::vector<std::string> path;  ///< its segments, decoded
  std::map<std::string, std::string> query;
  std::string body;
};

/// Serves JSON over HTTP on a Unix socket until it is destroyed. Each connection has a thread, so
/// a slow client or a slow change holds up no other.
class HttpServer {
 public:
  /// Returns the text of a JSON object. It is called from many threads at once.
  using Handler = std::function<Outcome<std::string>(const Request&)>;

  static Result<std::unique_ptr<HttpServer>> start(std::filesystem::path socket, Handler handler);

  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

 private:
  HttpServer(std::filesystem::path socket, Handler handler)
      : socket_{std::move(socket)}, handler_{std::move(handler)} {}

  std::filesystem::path socket_;
  Handler handler_;
  MHD_Daemon* daemon_ = nullptr;
};

}  // namespace penstock::ctl
