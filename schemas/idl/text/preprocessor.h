#pragma once

#include <filesystem>
#include <string_view>

#include "schemas/idl/idl.h"
#include "schemas/idl/tree.h"

/// Both fill the tree's files and source. Comments stay in the source, and a pragma that names
/// keys stays as `#pragma keylist`. Lines keep their numbers up to the first `#include`.
namespace penstock::idl {

Result<> preprocess_file(const std::filesystem::path& file, const Document::Options& options,
                         Tree& tree);

/// Refuses `#include`.
Result<> preprocess_text(std::string_view text, std::string_view file_name, Tree& tree);

}  // namespace penstock::idl
