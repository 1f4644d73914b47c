#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace penstock {

Result<std::string> read_start_of(const std::string& path, std::size_t most) {
  const FileDescriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!file) return fail("cannot open {}: {}", path, errno_text());
  std::string bytes;
  std::array<char, 16384> block{};
  while (bytes.size() < most) {
    const ssize_t count =
        read(file.get(), block.data(), std::min(block.size(), most - bytes.size()));
    if (count < 0) return fail("cannot read {}: {}", path, errno_text());
    if (count == 0) break;
    bytes.append(block.data(), count);
  }
  return bytes;
}

Result<> write_all(const FileDescriptor& file, const std::string& path, Bytes& bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file.get(), bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return fail("cannot write {}: {}", path, errno_text());
    bytes = bytes.subspan(written);
  }
  return {};
}

Result<> sync_file(const FileDescriptor& file, const std::string& path) {
  if (fdatasync(file.get()) == 0) return {};
  return fail("cannot sync {}: {}", path, errno_text());
}

Result<> sync_folder(const std::string& folder) {
  const FileDescriptor listing{open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (listing && fsync(listing.get()) == 0) return {};
  return fail("cannot sync {}: {}", folder, errno_text());
}

Result<> replace_through(const std::string& draft, const std::string& path, Bytes bytes) {
  unlink(draft.c_str());
  const FileDescriptor file{
      open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR)};
  if (!file) return fail("cannot write {}: {}", path, errno_text());
  Result<> written = write_all(file, path, bytes).and_then([&] { return sync_file(file, path); });
  if (written && rename(draft.c_str(), path.c_str()) == 0) {
    const std::string folder = path.substr(0, path.rfind('/') + 1) + '.';
    // One that may be written but not listed cannot be opened.
    if (access(folder.c_str(), R_OK) != 0 && syncfs(file.get()) == 0) return {};
    return sync_folder(folder);
  }
  if (written) written = fail("cannot write {}: {}", path, errno_text());
  unlink(draft.c_str());
  return written;
}

}  // namespace penstock
