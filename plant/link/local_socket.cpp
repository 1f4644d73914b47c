#include "plant/link/local_socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

namespace penstock::plant {
namespace {

constexpr std::size_t kMaxName = sizeof(sockaddr_un::sun_path) - 1;

using Attach = int(int socket, const sockaddr* address, socklen_t size);

Result<FileDescriptor> attached_socket(const std::filesystem::path& path, Attach attach) {
  TRY_ASSIGN(const SocketName name, SocketName::of(path));
  sockaddr_un address{.sun_family = AF_UNIX};
  name.text().copy(address.sun_path, kMaxName);
  FileDescriptor end{socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  if (!end || attach(end.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
    return fail("{}: {}", path.string(), errno_text());
  }
  return end;
}

}  // namespace

Result<SocketName> SocketName::of(const std::filesystem::path& path) {
  SocketName name;
  name.text_ = path.string();
  if (name.text_.size() > kMaxName && path.has_parent_path()) {
    name.folder_ = FileDescriptor{open(path.parent_path().c_str(), O_PATH | O_CLOEXEC)};
    if (!name.folder_) return fail("{}: {}", path.string(), errno_text());
    name.text_ = fmt::format("/proc/self/fd/{}/{}", name.folder_.get(), path.filename().string());
  }
  if (name.text_.size() > kMaxName) {
    return fail("{}: the file name is too long for a Unix socket", path.string());
  }
  return name;
}

Result<FileDescriptor> listen_at(const std::filesystem::path& path) {
  unlink(path.c_str());
  TRY_ASSIGN(FileDescriptor listener, attached_socket(path, bind));
  // Nobody can connect before `listen`, so the mode is in place in time.
  if (chmod(path.c_str(), S_IRUSR | S_IWUSR) != 0 || listen(listener.get(), SOMAXCONN) != 0) {
    return fail("{}: {}", path.string(), errno_text());
  }
  return listener;
}

Result<FileDescriptor> connect_to(const std::filesystem::path& path) {
  return attached_socket(path, connect);
}

}  // namespace penstock::plant
