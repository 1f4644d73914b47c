#pragma once

#include <list>

#include "base/file_descriptor.h"
#include "client/files/coding/piece.h"
#include "client/files/manifest.h"

namespace penstock::client::files {

/// False if the file ends sooner, and then `errno` is 0; or if it cannot be read.
bool read_at(const FileDescriptor& file, std::uint64_t offset, MutableBytes bytes);

/// It differs once the file has been changed, though not always within a tick of the kernel's
/// clock.
struct FileStamp {
  std::uint64_t size = 0;
  std::int64_t seconds = 0;
  std::int64_t nanoseconds = 0;

  friend bool operator==(const FileStamp&, const FileStamp&) = default;
};
FileStamp stamp_of(const FileDescriptor& file);

/// Whole pieces of a file, with the latest in memory. None leaves the disk unverified.
class Shelf {
 public:
  /// Both must outlast it.
  Shelf(const FileDescriptor& file, const Manifest& manifest) : file_{file}, manifest_{manifest} {}

  /// It lasts until the next call.
  Result<const Piece*> load(PieceIndex index);
  void put(PieceIndex index, Piece piece);
  /// For a file that only stragglers ask for.
  void shrink();

 private:
  const FileDescriptor& file_;
  const Manifest& manifest_;
  std::size_t most_in_memory_ = 32;
  std::list<std::pair<PieceIndex, Piece>> latest_;  ///< first
};

}  // namespace penstock::client::files
