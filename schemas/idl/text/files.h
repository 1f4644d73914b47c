#pragma once

#include <filesystem>
#include <string_view>

#include "base/result.h"
#include "schemas/idl/text/source.h"

namespace penstock::idl {

/// A file's bytes as plain UTF-8, however they were saved.
Result<File> decode_file(std::string_view bytes, std::string_view name);

Result<File> load_file(const std::filesystem::path& path);

}  // namespace penstock::idl
