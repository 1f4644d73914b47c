#include "client/files/disk/shelf.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace penstock::client::files {

bool read_at(const FileDescriptor& file, std::uint64_t offset, MutableBytes bytes) {
  errno = 0;
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t size = pread(file.get(), &bytes[done], bytes.size() - done, offset + done);
    if (size <= 0) return false;
    done += size;
  }
  return true;
}

FileStamp stamp_of(const FileDescriptor& file) {
  struct stat status {};
  fstat(file.get(), &status);
  return {static_cast<std::uint64_t>(status.st_size), status.st_mtim.tv_sec,
          status.st_mtim.tv_nsec};
}

Result<const Piece*> Shelf::load(PieceIndex index) {
  const auto found = std::ranges::find(latest_, index, &std::pair<PieceIndex, Piece>::first);
  if (found != latest_.end()) {
    latest_.splice(latest_.begin(), latest_, found);
    return &found->second;
  }
  const std::uint64_t offset = manifest_.content.offset_of(index);
  Piece piece{manifest_.content.size_of(index)};
  const bool is_read = read_at(file_, offset, piece.fill());
  if (!is_read && errno != 0) return fail("cannot read it at byte {}: {}", offset, errno_text());
  if (!is_read || !manifest_.matches(index, piece.bytes()))
    return fail("it has changed on the disk, at or after byte {}", offset);
  put(index, std::move(piece));
  return &latest_.front().second;
}

void Shelf::put(PieceIndex index, Piece piece) {
  latest_.emplace_front(index, std::move(piece));
  if (latest_.size() > most_in_memory_) latest_.pop_back();
}

void Shelf::shrink() {
  most_in_memory_ = 8;
  while (latest_.size() > most_in_memory_) latest_.pop_back();
}

}  // namespace penstock::client::files
