#include "client/files/disk/part_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace penstock::client::files {
namespace {

constexpr std::uint64_t kMostUnsynced = 64 << 20;

}  // namespace

Outcome<std::optional<PartFile>> PartFile::open(const Folder& folder, std::string name,
                                                const Manifest& manifest) {
  PartFile part{folder, std::move(name), manifest};
  struct stat status {};
  if (fstatat(folder.descriptor(), part.name_.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
      S_ISDIR(status.st_mode)) {
    return fail("{} is a folder", (folder.path() / part.name_).string());
  }
  const Outcome<bool> is_own = part.claim();
  if (!is_own) return setback_of(is_own);
  if (!*is_own) return std::nullopt;
  TRY(part.reserve());
  part.stamp_ = stamp_of(part.file_);
  part.older_ = folder.open_file(part.name_, O_RDONLY);
  return part;
}

Outcome<bool> PartFile::claim() {
  file_ = folder_->open_file(hidden_name(), O_RDWR | O_CREAT, 0666);
  if (!file_ && errno == ENOENT)
    return unavailable("{} has been deleted", folder_->path().string());
  if (!file_) return cannot("write");
  if (flock(file_.get(), LOCK_EX | LOCK_NB) != 0)
    return errno == EWOULDBLOCK ? Outcome<bool>{false} : cannot("lock a file");
  // Whoever had the lock may have given the file its name before letting go.
  if (!is_at(folder_->descriptor(), hidden_name())) return false;
  struct stat own {};
  if (fstat(file_.get(), &own) != 0) return cannot("write");
  if (own.st_nlink != 1)
    return fail("{} has a second name; remove it", (folder_->path() / hidden_name()).string());
  was_there_ = own.st_size != 0;
  return true;
}

Result<> PartFile::reserve() {
  constexpr off_t kBlockSize = 512;
  const auto size = static_cast<off_t>(manifest_->content.size);
  const int file = file_.get();
  struct stat own {};
  // XFS wants free room even for a range that the file has already.
  if (ftruncate(file, size) == 0 && fstat(file, &own) == 0 &&
      (own.st_blocks * kBlockSize >= size || fallocate(file, 0, 0, size) == 0 ||
       errno == EOPNOTSUPP)) {
    return {};
  }
  const Failure failure = cannot(fmt::format("reserve {} bytes", size));
  folder_->remove(hidden_name());  // it may hold all the room that there was
  return failure;
}

bool PartFile::is_at(int folder, const std::string& name) const {
  struct stat own {};
  struct stat named {};
  return fstat(file_.get(), &own) == 0 &&
         fstatat(folder, name.c_str(), &named, AT_SYMLINK_NOFOLLOW) == 0 &&
         own.st_dev == named.st_dev && own.st_ino == named.st_ino;
}

bool PartFile::has_piece(const FileDescriptor& file, PieceIndex index,
                         std::vector<std::byte>& bytes) const {
  bytes.resize(manifest_->content.size_of(index));
  return read_at(file, manifest_->content.offset_of(index), bytes) &&
         manifest_->matches(index, bytes);
}

/// Reads it all again, unless nobody else has changed it.
bool PartFile::is_sound() const {
  const FileStamp now = stamp_of(file_);
  if (!has_been_changed_by_another_ && now == stamp_) return true;
  std::vector<std::byte> bytes;
  for (PieceIndex index = 0; index < manifest_->content.pieces(); ++index) {
    if (!has_piece(file_, index, bytes)) return false;
  }
  return now.size == manifest_->content.size;
}

Result<bool> PartFile::recover(PieceIndex index) {
  std::vector<std::byte> bytes;
  if (was_there_ && has_piece(file_, index, bytes)) return true;
  if (!older_ || !has_piece(older_, index, bytes)) return false;
  TRY(write(index, bytes));
  return true;
}

Result<> PartFile::write(PieceIndex index, Bytes bytes) {
  const std::uint64_t offset = manifest_->content.offset_of(index);
  has_been_changed_by_another_ |= stamp_of(file_) != stamp_;
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t size = pwrite(file_.get(), &bytes[done], bytes.size() - done, offset + done);
    if (size < 0) return cannot("write");
    done += size;
  }
  stamp_ = stamp_of(file_);
  // A long sync at the end would stall other writers, and keep the peers waiting.
  const bool is_on_its_way =
      sync_file_range(file_.get(), offset, bytes.size(), SYNC_FILE_RANGE_WRITE) == 0 &&
      (offset <= kMostUnsynced ||
       sync_file_range(file_.get(), 0, offset - kMostUnsynced, SYNC_FILE_RANGE_WAIT_BEFORE) == 0);
  if (!is_on_its_way && (errno == EIO || errno == ENOSPC)) return cannot("write");
  return {};
}

Outcome<> PartFile::commit() {
  const int folder = folder_->descriptor();
  if (fsync(file_.get()) != 0) return cannot("write");
  // Whatever else has the hidden name has not been verified.
  if (!is_at(folder, hidden_name()) || !is_at(AT_FDCWD, folder_->path() / hidden_name()))
    return unavailable("its part in {} has been moved or deleted", folder_->path().string());
  if (!is_sound()) return unavailable("its part in {} has been damaged", folder_->path().string());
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
