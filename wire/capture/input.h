#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/file_descriptor.h"
#include "base/result.h"
#include "base/zeroed_array.h"
#include "wire/capture/decompressor.h"

namespace penstock::wire::capture {

/// How far into a file reading has come, in bytes as they are stored.
struct Progress {
  std::uint64_t done = 0;
  std::optional<std::uint64_t> total;  ///< unknown for a pipe
};

/// The content of a file or pipe, decompressed if need be, seen through a sliding window.
/// Never seeks, and its memory does not depend on the file's size.
///
/// A fault ends the content where it happened, so that readers need only one test, for the end,
/// and everything before the fault is still read.
class Input {
 public:
  static constexpr std::size_t kMaxPeek = std::size_t{16} << 20;

  enum class Terminal { kRefused, kAllowed };

  /// `-` is standard input. An error begins with the name.
  static Result<std::unique_ptr<Input>> open(const std::string& path,
                                             Terminal terminal = Terminal::kRefused);

  Input(std::string name, FileDescriptor file, std::optional<std::uint64_t> size);

  /// At least the next `size` bytes, or else all that are left. Valid until the next peek.
  Bytes peek(std::size_t size) {
    if (window_.size() < size) refill(size);
    return window_;
  }

  /// Passes bytes that have been peeked at.
  void skip(std::size_t size) {
    window_ = window_.subspan(size);
    offset_ += size;
  }

  /// `goes_on` is called, from within `peek`, for as long as a pipe brings nothing. If it returns
  /// false the content ends there, neither cut short nor at fault.
  void while_quiet(std::function<bool()> goes_on) { goes_on_ = std::move(goes_on); }

  /// Ends the content at the record that starts here, which makes no sense.
  void reject(std::string_view why);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  [[nodiscard]] Progress progress() const { return progress_; }

  /// Once a reader has stopped: why, if the file is unreadable or damaged.
  [[nodiscard]] const std::optional<Error>& fault() const { return fault_; }

  /// Once a reader has stopped: whether the file ended inside a record or a compressed member.
  [[nodiscard]] bool cut_short() const;

  /// The warning for a file whose last record, at `offset`, is incomplete.
  [[nodiscard]] std::string describe_cut(std::uint64_t offset) const;
  /// The fault, if there is one, with the file's name and the place.
  [[nodiscard]] Result<> verdict() const;

 private:
  [[nodiscard]] std::string place_of(std::uint64_t offset) const;
  void detect_compression();
  void refill(std::size_t size);
  bool wait_for_bytes();
  std::size_t read(MutableBytes room);
  std::size_t unpack(MutableBytes room);

  std::string name_;
  FileDescriptor file_;
  Progress progress_;
  std::unique_ptr<Decompressor> decompressor_;
  ZeroedArray<std::byte> packed_buffer_;
  Bytes packed_;
  ZeroedArray<std::byte> buffer_;
  Bytes window_;
  std::uint64_t offset_ = 0;
  std::function<bool()> goes_on_;
  bool is_given_up_ = false;
  bool ended_ = false;
  std::optional<Error> fault_;
};

}  // namespace penstock::wire::capture
