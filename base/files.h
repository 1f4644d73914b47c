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

/// Whole or not at all, for its owner alone, and on the disk when it returns. `draft` is a name in
/// the same folder, and whatever has it is removed.
Result<> replace_through(const std::string& draft, const std::string& path, Bytes bytes);

}  // namespace penstock
