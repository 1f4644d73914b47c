#include "wire/capture/event_writer.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "wire/packet.h"

namespace penstock::wire::capture {
namespace {

constexpr std::size_t kFlushAbove = std::size_t{128} << 10;

}  // namespace

Result<EventWriter> EventWriter::create(const std::string& path) {
  const bool standard = path == "-";
  FileDescriptor file{standard
                          ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                          : open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)};
  const std::string name = standard ? "standard output" : path;
  if (!file) return fail("cannot write {}: {}", name, errno_text());
  if (isatty(file.get()) != 0) return fail("{} is a terminal, and events are binary", name);
  return EventWriter{std::move(file), name};
}

Result<> EventWriter::write(Bytes event) {
  std::array<std::byte, kLengthSize> length{};
  store_big(length.data(), static_cast<std::uint16_t>(event.size()));
  pending_.insert(pending_.end(), length.begin(), length.end());
  pending_.insert(pending_.end(), event.begin(), event.end());
  return pending_.size() > kFlushAbove ? flush() : Result<>{};
}

Result<> EventWriter::flush() {
  for (Bytes left = pending_; !left.empty();) {
    const ssize_t written = ::write(file_.get(), left.data(), left.size());
    if (written < 0 && errno != EINTR) return fail("cannot write {}: {}", name_, errno_text());
    if (written > 0) left = left.subspan(written);
  }
  pending_.clear();
  return {};
}

}  // namespace penstock::wire::capture
