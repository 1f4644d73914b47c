#include "client/files/disk/folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "client/files/manifest.h"

namespace penstock::client::files {
namespace {

constexpr std::string_view kHiddenPrefix = ".penstock-";

}  // namespace

Result<Folder> Folder::open(const std::string& path) {
  if (path.empty() || path.find('\0') != std::string::npos)
    return fail("the folder's name is empty, or holds a NUL");
  std::error_code error;
  std::filesystem::create_directories(path, error);
  std::filesystem::path whole = error ? "" : std::filesystem::canonical(path, error);
  if (error) return fail("cannot use the folder {}: {}", path, error.message());
  FileDescriptor folder{::open(whole.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (!folder || access(whole.c_str(), W_OK) != 0)
    return fail("cannot use the folder {}: {}", path, errno_text());
  return Folder{std::move(whole), std::move(folder)};
}

void Folder::open_again() {
  if (Result<Folder> again = open(path_)) folder_ = std::move(again->folder_);
}

FileDescriptor Folder::open_file(const std::string& name, int flags, mode_t mode) const {
  FileDescriptor file{
      openat(descriptor(), name.c_str(), flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, mode)};
  struct stat status {};
  if (!file || (fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode))) return file;
  errno = EINVAL;
  return {};
}

void Folder::remove(const std::string& name) const { unlinkat(descriptor(), name.c_str(), 0); }

std::string Folder::hidden_name(std::string_view name, std::string_view suffix) {
  const Digest digest = digest_of(bytes_of(name));
  return fmt::format("{}{:02x}{}", kHiddenPrefix, fmt::join(std::span{digest}.first(16), ""),
                     suffix);
}

std::vector<std::string> Folder::hidden_names(std::string_view suffix) const {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator each{path_, error}; each != end(each);
       each.increment(error)) {
    std::string name = each->path().filename();
    if (name.starts_with(kHiddenPrefix) && name.ends_with(suffix)) names.push_back(std::move(name));
  }
  return names;
}

}  // namespace penstock::client::files
