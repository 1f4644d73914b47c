#include "journal/disk/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

namespace penstock::journal {
namespace {

/// One name for each kind, so that what a crash leaves is used again.
Path draft_of(const Path& path) {
  return path.parent_path() / ("draft" + path.extension().string());
}

}  // namespace

Path Series::path_of(std::uint64_t number) const {
  return folder / fmt::format("{:019}{}", number, suffix);
}

std::vector<std::uint64_t> Series::list() const {
  std::vector<std::uint64_t> numbers;
  std::error_code error;
  for (std::filesystem::directory_iterator each{folder, error}, end; each != end;
       each.increment(error)) {
    const std::string name = each->path().filename();
    std::uint64_t number = 0;
    const char* rest = std::from_chars(name.data(), name.data() + name.size(), number).ptr;
    if (number != 0 && rest == suffix) numbers.push_back(number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

Result<> Series::sync(std::uint64_t number) const {
  const Path path = path_of(number);
  const FileDescriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (file) return sync_file(file, path);
  if (errno == ENOENT) return {};
  return fail("cannot read {}: {}", path.string(), errno_text());
}

Result<> make_folder(const Path& folder) {
  if (access(folder.c_str(), F_OK) == 0) return {};
  if (folder.has_relative_path()) TRY(make_folder(folder.parent_path()));
  if (mkdir(folder.c_str(), S_IRWXU) == 0 || errno == EEXIST) {
    return sync_folder(folder.parent_path());
  }
  return fail("cannot make {}: {}", folder.string(), errno_text());
}

Result<FileDescriptor> open_to_append(const Path& path) {
  FileDescriptor file{
      open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR)};
  if (!file) return fail("cannot write {}: {}", path.string(), errno_text());
  return file;
}

Result<Draft> begin_draft(const Path& path) { return Draft::begin(draft_of(path), path); }

Result<> replace_file(const Path& path, Bytes bytes) {
  return replace_through(draft_of(path), path, bytes);
}

}  // namespace penstock::journal
