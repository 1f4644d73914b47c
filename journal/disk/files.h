#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/files.h"

namespace penstock::journal {

using Path = std::filesystem::path;

/// Those files of a journal's folder that are of one kind. Each is named by a number.
struct Series {
  Path folder;
  std::string_view suffix;

  static Series events(Path folder) { return {std::move(folder), ".events"}; }
  static Series receipts(Path folder) { return {std::move(folder), ".receipts"}; }
  static Series checkpoints(Path folder) { return {std::move(folder), ".checkpoint"}; }
  static Series landmarks(Path folder) { return {std::move(folder), ".landmarks"}; }
  static Series formats(Path folder) { return {std::move(folder), ".format"}; }

  [[nodiscard]] Path path_of(std::uint64_t number) const;
  /// In rising order.
  [[nodiscard]] std::vector<std::uint64_t> list() const;
  /// One that has gone needs none.
  [[nodiscard]] Result<> sync(std::uint64_t number) const;
};

/// Where a segment's byte is: its number, and below that the offset.
using Address = std::uint64_t;
inline constexpr unsigned kOffsetBits = 32;

/// For its owner alone, with the folders above it.
Result<> make_folder(const Path& folder);
Result<FileDescriptor> open_to_append(const Path& path);
Result<Draft> begin_draft(const Path& path);
/// Whole or not at all, and on the disk when it returns.
Result<> replace_file(const Path& path, Bytes bytes);

}  // namespace penstock::journal
