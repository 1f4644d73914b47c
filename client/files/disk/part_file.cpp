#include "client/files/disk/part_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "client/files/disk/shelf.h"

namespace penstock::client::files {
namespace {

constexpr std::uint64_t kMostUnsynced = 64 << 20;

}  // namespace

Result<PartFile> PartFile::open(const Folder& folder, std::string name, const Manifest& manifest) {
  PartFile part{folder, std::move(name), manifest};
  struct stat status {};
  if (fstatat(folder.descriptor(), part.name_.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
      S_ISDIR(status.st_mode)) {
    return fail("{} is a folder", (folder.path() / part.name_).string());
  }
  TRY(part.claim());
  const auto size = static_cast<off_t>(manifest.content.size);
  const int file = part.file_.get();
  if (ftruncate(file, size) != 0 ||
      (size != 0 && fallocate(file, 0, 0, size) != 0 && errno != EOPNOTSUPP)) {
    const Failure failure = part.cannot(fmt::format("reserve {} bytes", size));
    folder.remove(part.hidden_name());  // it may hold all the room that there was
    return failure;
  }
  part.older_ = folder.open_file(part.name_, O_RDONLY);
  return part;
}

Result<> PartFile::claim() {
  file_ = folder_->open_file(hidden_name(), O_RDWR | O_CREAT, 0666);
  if (!file_) return cannot("write");
  struct stat own {};
  struct stat named {};
  // Whoever had the lock may have given the file its name before letting go.
  if (flock(file_.get(), LOCK_EX | LOCK_NB) != 0 || fstat(file_.get(), &own) != 0 ||
      fstatat(folder_->descriptor(), hidden_name().c_str(), &named, 0) != 0 ||
      own.st_ino != named.st_ino) {
    return fail("another receiver is fetching it into {}", folder_->path().string());
  }
  if (own.st_nlink != 1)
    return fail("{} has a second name; remove it", (folder_->path() / hidden_name()).string());
  was_there_ = own.st_size != 0;
  return {};
}

Result<bool> PartFile::recover(PieceIndex index) {
  if (!has_past()) return false;
  std::vector<std::byte> bytes(manifest_->content.size_of(index));
  const auto is_in = [&](const FileDescriptor& file) {
    return read_at(file, manifest_->content.offset_of(index), bytes) &&
           manifest_->matches(index, bytes);
  };
  if (was_there_ && is_in(file_)) return true;
  if (!older_ || !is_in(older_)) return false;
  TRY(write(index, bytes));
  return true;
}

Result<> PartFile::write(PieceIndex index, Bytes bytes) {
  const std::uint64_t offset = manifest_->content.offset_of(index);
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t size = pwrite(file_.get(), &bytes[done], bytes.size() - done, offset + done);
    if (size < 0) return cannot("write");
    done += size;
  }
  // A long sync at the end would stall other writers, and keep the peers waiting.
  const bool is_on_its_way =
      sync_file_range(file_.get(), offset, bytes.size(), SYNC_FILE_RANGE_WRITE) == 0 &&
      (offset <= kMostUnsynced ||
       sync_file_range(file_.get(), 0, offset - kMostUnsynced, SYNC_FILE_RANGE_WAIT_BEFORE) == 0);
  if (!is_on_its_way && (errno == EIO || errno == ENOSPC)) return cannot("write");
  return {};
}

Result<> PartFile::commit() {
  const int folder = folder_->descriptor();
  if (fsync(file_.get()) != 0) return cannot("write");
  if (renameat(folder, hidden_name().c_str(), folder, name_.c_str()) != 0 || fsync(folder) != 0)
    return cannot("give it its name");
  flock(file_.get(), LOCK_UN);
  older_ = {};
  return {};
}

Failure PartFile::cannot(std::string_view verb) const {
  const std::string cause = errno_text();
  return fail("cannot {} in {}: {}", verb, folder_->path().string(), cause);
}

}  // namespace penstock::client::files
