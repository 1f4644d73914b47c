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

Result<Draft> Draft::begin(std::string name, std::string path) {
  unlink(name.c_str());
  FileDescriptor file{
      open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR)};
  if (!file) return fail("cannot write {}: {}", path, errno_text());
  return Draft{std::move(name), std::move(path), std::move(file)};
}

Draft::~Draft() {
  if (file_) unlink(name_.c_str());
}

Result<> Draft::write(Bytes bytes) {
  size_ += bytes.size();
  return write_all(file_, path_, bytes);
}

Result<std::size_t> Draft::commit() {
  TRY(sync_file(file_, path_));
  if (rename(name_.c_str(), path_.c_str()) != 0)
    return fail("cannot write {}: {}", path_, errno_text());
  const FileDescriptor file = std::move(file_);
  const std::string folder = path_.substr(0, path_.rfind('/') + 1) + '.';
  // One that may be written but not listed cannot be opened.
  if (access(folder.c_str(), R_OK) == 0 || syncfs(file.get()) != 0) TRY(sync_folder(folder));
  return size_;
}

Result<> replace_through(const std::string& draft, const std::string& path, Bytes bytes) {
  TRY_ASSIGN(Draft file, Draft::begin(draft, path));
  TRY(file.write(bytes));
  TRY(file.commit());
  return {};
}

}  // namespace penstock
