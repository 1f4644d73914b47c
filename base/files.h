#pragma once

#include <cstddef>
#include <string>

#include "base/bytes.h"
#include "base/file_descriptor.h"
#include "base/result.h"

/// Where a function takes a descriptor and a path, the path is for its error.
namespace penstock {

/// A file's bytes, up to `most` of them.
Result<std::string> read_start_of(const std::string& path, std::size_t most);

/// Takes what it writes off `bytes`, even if it then fails.
Result<> write_all(const FileDescriptor& file, const std::string& path, Bytes& bytes);
Result<> sync_file(const FileDescriptor& file, const std::string& path);
Result<> sync_folder(const std::string& folder);

/// A file that takes another's place whole or not at all, and is for its owner alone.
class Draft {
 public:
  /// `name` is in the folder of `path`, and whatever has it is removed.
  static Result<Draft> begin(std::string name, std::string path);
  Draft(Draft&&) = default;
  ~Draft();

  Result<> write(Bytes bytes);
  /// Returns its size, once it is on the disk.
  Result<std::size_t> commit();

 private:
  Draft(std::string name, std::string path, FileDescriptor file)
      : name_{std::move(name)}, path_{std::move(path)}, file_{std::move(file)} {}

  std::string name_;
  std::string path_;
  FileDescriptor file_;
  std::size_t size_ = 0;
};

/// A draft that is written in one go.
Result<> replace_through(const std::string& draft, const std::string& path, Bytes bytes);

}  // namespace penstock
