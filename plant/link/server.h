#pragma once

#include <filesystem>
#include <utility>

#include "base/file_descriptor.h"
#include "base/result.h"
#include "plant/link/service.h"

namespace penstock::plant {

/// Offers a `Service` on a Unix socket. Changes are made one at a time, in the order in which their
/// clients connected. Greetings and inquiries are answered meanwhile, since a change can take long.
class Server {
 public:
  /// Clients may connect from now on. The caller holds the lock that goes with `socket`.
  static Result<Server> open(const std::filesystem::path& socket);

  /// Returns once the descriptor `stop` is readable.
  void serve(Service& service, int stop);

 private:
  explicit Server(FileDescriptor listener) : listener_{std::move(listener)} {}

  FileDescriptor listener_;
};

}  // namespace penstock::plant
