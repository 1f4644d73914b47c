#pragma once

#include <absl/functional/function_ref.h>

#include <optional>

#include "journal/disk/block.h"
#include "journal/disk/files.h"

namespace penstock::journal {

/// Reads the blocks of a series of segments, while they may still be written and removed. It steps
/// over what it cannot read, which shows in the positions of the blocks around.
/// Used by one thread.
class LogReader {
 public:
  /// Whether a block lies before what is sought. Nothing if it cannot tell, and the next is asked.
  using IsBefore = absl::FunctionRef<std::optional<bool>(const Block&)>;

  /// It starts at the oldest block from that segment on.
  explicit LogReader(Series series, std::uint64_t segment = 0)
      : series_{std::move(series)}, segment_{segment} {}

  /// Null if there is no more for now. The block lasts until the next call.
  const Block* next();
  /// Goes to the last block that is before, or a little short of it; or else to the oldest. It
  /// halves the files themselves, so there is no index to rebuild or to trust.
  void seek(IsBefore is_before);

  /// Of the latest block.
  [[nodiscard]] Address address() const { return block_address_; }
  /// Whether bytes follow the latest block. Once `next` has given null, they are not a whole one.
  [[nodiscard]] bool has_leftovers() const;
  /// The highest of any frame that it has come upon.
  [[nodiscard]] std::uint32_t newest_version() const { return newest_version_; }

 private:
  const Block* next_before(Address limit);
  void go_to(Address address);
  bool open_segment();
  [[nodiscard]] bool has_later_segment();
  bool read_block(Address limit);
  /// From the offset on. Null if the file ends sooner.
  const std::byte* fetch(std::size_t size);
  [[nodiscard]] Address here() const { return segment_ << kOffsetBits | offset_; }

  Series series_;
  std::uint64_t segment_;
  std::uint64_t newest_segment_ = 0;  ///< at the latest listing
  std::uint64_t offset_ = 0;
  FileDescriptor file_;

  std::vector<std::byte> buffer_;
  std::uint64_t buffer_offset_ = 0;
  std::size_t buffered_ = 0;
  std::size_t read_ahead_ = 0;

  Block block_;
  Address block_address_ = 0;
  std::uint32_t newest_version_ = 0;
};

/// The two ends of a journal's events.
struct Ends {
  /// Absent if it has no block.
  std::optional<Frame> first;
  std::optional<Frame> last;
  bool is_trimmed = false;  ///< its oldest segments have been removed
  bool is_torn = false;     ///< part of a block follows the last
  std::uint32_t version = 0;

  static Ends of(const Path& folder);
  /// The same, but refuses the journal of a later release.
  static Result<Ends> checked(const Path& folder);
  [[nodiscard]] Position end() const { return last ? last->head.end() : kNoPosition; }
};

}  // namespace penstock::journal
