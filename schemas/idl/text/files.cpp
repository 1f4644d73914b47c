#include "schemas/idl/text/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "base/encoding.h"
#include "base/file_descriptor.h"
#include "schemas/idl/idl.h"

namespace penstock::idl {
namespace {

std::string from_latin1(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    if (byte >= 0x80) text += static_cast<char>(0xC0 | byte >> 6);
    text += static_cast<char>(byte >= 0x80 ? byte & 0xBF : byte);
  }
  return text;
}

}  // namespace

Result<File> decode_file(std::string_view bytes, std::string_view name) {
  if (bytes.size() > kMaxTextSize) {
    return fail("{}:1:1: an IDL file has at most {} MiB", name, kMaxTextSize >> 20);
  }
  Result<std::string> text = to_plain_utf8(bytes, name);
  // Latin-1 is IDL's own character set, and older files use it in their comments.
  if (!text && bytes.find('\0') == std::string_view::npos) {
    text = to_plain_utf8(from_latin1(bytes), name);
  }
  if (!text) return Failure{text.error()};
  return File{.name = std::string{name}, .text = std::move(*text)};
}

Result<File> load_file(const std::filesystem::path& path) {
  const FileDescriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!file) return fail("cannot open {}: {}", path.string(), errno_text());
  std::string bytes;
  std::array<char, 16384> block{};
  while (bytes.size() <= kMaxTextSize) {
    const ssize_t count = read(file.get(), block.data(), block.size());
    if (count < 0) return fail("cannot read {}: {}", path.string(), errno_text());
    if (count == 0) break;
    bytes.append(block.data(), count);
  }
  return decode_file(bytes, path.string());
}

}  // namespace penstock::idl
