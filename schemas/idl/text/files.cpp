#include "schemas/idl/text/files.h"

#include "base/encoding.h"
#include "base/files.h"
#include "schemas/idl/idl.h"

namespace penstock::idl {

Result<File> decode_file(std::string_view bytes, std::string_view name) {
  if (bytes.size() > kMaxTextSize) {
    return fail("{}:1:1: an IDL file has at most {} MiB", name, kMaxTextSize >> 20);
  }
  TRY_ASSIGN(std::string text, source_to_utf8(bytes, name));
  return File{.name = std::string{name}, .text = std::move(text)};
}

Result<File> load_file(const std::filesystem::path& path) {
  TRY_ASSIGN(const std::string bytes, read_start_of(path.string(), kMaxTextSize + 1));
  return decode_file(bytes, path.string());
}

}  // namespace penstock::idl
