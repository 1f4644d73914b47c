#pragma once

#include "journal/disk/block.h"
#include "journal/disk/files.h"

namespace penstock::journal {

/// Appends blocks to a series of segments, beginning with a new one. Used by one thread.
class LogWriter {
 public:
  /// Damage costs a whole block, and a seek reads a few.
  static constexpr std::size_t kUsualBlock = 32 << 10;

  LogWriter(Series series, FormatId schema);

  /// Adds a block to the batch, or makes the last one longer if this goes on from it.
  void add(const Head& head, Bytes payload, WallTime time);
  [[nodiscard]] std::size_t batch_size() const { return batch_size_; }

  /// After a failure, call it until it succeeds before anything else. It goes on where it stopped,
  /// so what a reader has seen never changes.
  Result<> write();
  /// Of all that has been written.
  Result<> sync();
  /// Has the next batch begin a segment. What this one has not synced by now stays unsynced.
  void turn_over();

  [[nodiscard]] std::uint64_t segment_size() const { return segment_size_; }

 private:
  [[nodiscard]] Frame& frame_at(std::size_t offset) {
    return *reinterpret_cast<Frame*>(&batch_[offset]);
  }
  bool lengthen(const Head& head, Bytes payload);
  void append(Bytes bytes);
  void seal();

  Series series_;
  FormatId schema_;
  std::uint64_t segment_;
  Path path_;
  FileDescriptor file_;
  std::uint64_t segment_size_ = 0;
  std::uint64_t sent_to_disk_ = 0;
  bool is_listed_ = false;  ///< its name is on the disk too

  std::vector<std::byte> batch_;
  std::size_t batch_size_ = 0;
  std::size_t last_block_ = 0;
  Bytes unwritten_;
};

}  // namespace penstock::journal
