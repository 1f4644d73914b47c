#include "wire/capture/input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cassert>
#include <cerrno>

namespace penstock::wire::capture {
namespace {

// Large enough to hide the system call, and small enough to stay in the second-level cache.
constexpr std::size_t kChunk = std::size_t{128} << 10;
constexpr int kQuietAfterMs = 50;

}  // namespace

Result<std::unique_ptr<Input>> Input::open(const std::string& path, Terminal terminal) {
  const std::string name = path == "-" ? "standard input" : path;
  FileDescriptor file{path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                  : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) return fail("{}: {}", name, errno_text());
  if (S_ISDIR(status.st_mode)) return fail("{}: this is a directory; name a file in it", name);
  if (terminal == Terminal::kRefused && isatty(file.get()) != 0) {
    return fail("{}: this is a terminal; name a file, or pipe one in", name);
  }
  std::optional<std::uint64_t> size;
  if (S_ISREG(status.st_mode)) size = status.st_size;
  return std::make_unique<Input>(name, std::move(file), size);
}

Input::Input(std::string name, FileDescriptor file, std::optional<std::uint64_t> size)
    : name_{std::move(name)},
      file_{std::move(file)},
      progress_{.total = size},
      packed_buffer_{kChunk + Decompressor::kMagicSize},
      buffer_{kMaxPeek + kChunk},
      window_{buffer_.begin(), buffer_.begin()} {
  detect_compression();
}

void Input::reject(std::string_view why) {
  // Nonsense that comes out of a failed decompression is not the cause.
  if (!fault_) fault_ = Error{std::string{why}};
  ended_ = true;
  window_ = window_.first(0);
}

bool Input::cut_short() const {
  if (fault_ || is_given_up_) return false;
  return !window_.empty() || (decompressor_ && !decompressor_->between_members());
}

std::string Input::describe_cut(std::uint64_t offset) const {
  return fmt::format("{}: the file is cut short; its incomplete record starts at {}", name_,
                     place_of(offset));
}

Result<> Input::verdict() const {
  if (!fault_) return {};
  return fail("{}: cannot read past {}: {}", name_, place_of(offset_), fault_->message);
}

std::string Input::place_of(std::uint64_t offset) const {
  return fmt::format("offset {}{}", offset, decompressor_ ? " of the decompressed data" : "");
}

void Input::detect_compression() {
  // A first line of JSON may be shorter than a magic number, and must not wait for the second.
  if (text_of(peek(1)).starts_with('{')) return;
  const Bytes start = peek(Decompressor::kMagicSize);
  decompressor_ = Decompressor::detect(start);
  if (!decompressor_) return;
  packed_ = {packed_buffer_.begin(), std::ranges::copy(start, packed_buffer_.begin()).out};
  window_ = window_.first(0);
}

void Input::refill(std::size_t size) {
  assert(size <= kMaxPeek);
  if (ended_) return;
  std::size_t held = window_.size();
  std::memmove(buffer_.begin(), window_.data(), held);
  while (held < size && !ended_) {
    const MutableBytes room{&buffer_[held], kChunk};
    const std::size_t added = decompressor_ ? unpack(room) : read(room);
    held += added;
    ended_ = added == 0 || fault_;
  }
  window_ = {buffer_.begin(), held};
}

bool Input::wait_for_bytes() {
  if (!goes_on_ || progress_.total) return true;
  pollfd pipe{.fd = file_.get(), .events = POLLIN, .revents = 0};
  while (!is_given_up_ && poll(&pipe, 1, kQuietAfterMs) <= 0) is_given_up_ = !goes_on_();
  return !is_given_up_;
}

std::size_t Input::read(MutableBytes room) {
  if (!wait_for_bytes()) return 0;
  ssize_t size = 0;
  do {
    size = ::read(file_.get(), room.data(), room.size());
  } while (size < 0 && errno == EINTR);
  if (size < 0) {
    fault_ = Error{errno_text()};
    return 0;
  }
  progress_.done += size;
  return size;
}

std::size_t Input::unpack(MutableBytes room) {
  MutableBytes left = room;
  while (true) {
    // Before reading more: the decompressor may hold output that did not fit last time.
    if (auto unpacked = decompressor_->unpack(packed_, left); !unpacked) fault_ = unpacked.error();
    if (left.size() < room.size() || fault_) return room.size() - left.size();
    if (!packed_.empty()) continue;
    packed_ = {packed_buffer_.begin(), read({packed_buffer_.begin(), kChunk})};
    if (packed_.empty()) return 0;
  }
}

}  // namespace penstock::wire::capture
