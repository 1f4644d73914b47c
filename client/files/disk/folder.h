#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "base/file_descriptor.h"
#include "base/result.h"

namespace penstock::client::files {

/// Where a receiver puts its files. Every name is taken relative to the folder itself, and no
/// symbolic link in it is followed.
class Folder {
 public:
  /// Makes it if it is not there.
  static Result<Folder> open(const std::string& path);

  /// In case it has been deleted or moved, and made anew. Files that are on their way then begin
  /// again.
  void open_again();

  /// Absolute.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] int descriptor() const { return folder_.get(); }

  /// Nothing but a regular file; or else it sets `errno`.
  [[nodiscard]] FileDescriptor open_file(const std::string& name, int flags, mode_t mode = 0) const;
  void remove(const std::string& name) const;

  /// A name that no file can be sent under, for what belongs to one that is on its way.
  static std::string hidden_name(std::string_view name, std::string_view suffix);
  [[nodiscard]] std::vector<std::string> hidden_names(std::string_view suffix) const;

 private:
  Folder(std::filesystem::path path, FileDescriptor folder)
      : path_{std::move(path)}, folder_{std::move(folder)} {}

  std::filesystem::path path_;
  FileDescriptor folder_;
};

}  // namespace penstock::client::files
