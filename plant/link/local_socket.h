#pragma once

#include <filesystem>
#include <string>

#include "base/file_descriptor.h"
#include "base/result.h"

namespace penstock::plant {

/// A name for a Unix socket that fits `sockaddr_un`, however deep its folder lies.
/// It holds for this process only, while this object lives.
class SocketName {
 public:
  static Result<SocketName> of(const std::filesystem::path& path);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  FileDescriptor folder_;
  std::string text_;
};

/// A non-blocking listener that only its owner may reach. Replaces a socket left at `path`, so
/// the caller must hold the lock that goes with it.
Result<FileDescriptor> listen_at(const std::filesystem::path& path);

/// A non-blocking connection.
Result<FileDescriptor> connect_to(const std::filesystem::path& path);

}  // namespace penstock::plant
