#include "wire/capture/output.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <tuple>

#include "base/files.h"
#include "wire/packet.h"

namespace penstock::wire::capture {

Result<Output> Output::create(const std::string& path, Content content) {
  const bool standard = path == "-";
  FileDescriptor file{standard
                          ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                          : open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)};
  const std::string name = standard ? "standard output" : path;
  if (!file) return fail("cannot write {}: {}", name, errno_text());
  if (content == Content::kBinary && isatty(file.get()) != 0) {
    return fail("{} is a terminal, and events are binary", name);
  }
  return Output{std::move(file), name};
}

Result<> Output::write_record(Bytes event) {
  std::array<std::byte, kLengthSize> length{};
  store_big(length.data(), static_cast<std::uint16_t>(event.size()));
  pending_.append(text_of(length)).append(text_of(event));
  return flush_if_full();
}

Result<> Output::flush_whole() {
  // Not its offset, which is 0 in a file that is appended to until the first write.
  const off_t end = lseek(file_.get(), 0, SEEK_END);
  Result<> flushed = flush();
  if (!flushed && end >= 0) std::ignore = ftruncate(file_.get(), end);
  return flushed;
}

Result<> Output::flush() {
  Bytes left = bytes_of(pending_);
  TRY(write_all(file_, name_, left));
  pending_.clear();
  return {};
}

}  // namespace penstock::wire::capture
