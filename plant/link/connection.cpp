#include "plant/link/connection.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <limits>

namespace penstock::plant {
namespace {

constexpr std::uint32_t kMagic = 0x5053544B;  // PSTK
constexpr std::size_t kVersionAt = 4;
constexpr std::size_t kKindAt = 6;
constexpr std::size_t kSizeAt = 8;
using Header = std::array<std::byte, 12>;

Result<> check_size(std::size_t size) {
  if (size <= kMaxMessageBody) return {};
  return fail("a message of {} bytes is over the limit of {}", size, kMaxMessageBody);
}

int milliseconds_until(Instant deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
  return static_cast<int>(std::clamp<long>(left.count(), 0, std::numeric_limits<int>::max()));
}

}  // namespace

Result<> await(int descriptor, short events, Patience patience) {
  do {
    std::array<pollfd, 2> watched{{{descriptor, events}, {patience.cancel, POLLIN}}};
    const int ready = poll(watched.data(), watched.size(), milliseconds_until(patience.deadline));
    if (ready < 0 && errno != EINTR) return fail("cannot wait: {}", errno_text());
    if (watched[0].revents != 0) return {};
    if (watched[1].revents != 0) return fail("interrupted by shutdown");
  } while (Clock::now() < patience.deadline);
  return fail("timed out");
}

Result<> Connection::send(const Message& message) {
  TRY(check_size(message.body.size()));
  Header header{};
  store_big(header.data(), kMagic);
  store_big(&header[kVersionAt], message.version);
  store_big(&header[kKindAt], static_cast<std::uint16_t>(message.kind));
  store_big(&header[kSizeAt], static_cast<std::uint32_t>(message.body.size()));
  TRY(write(header));
  return write(bytes_of(message.body));
}

Result<Message> Connection::receive() {
  Header header{};
  TRY(read(header));
  if (load_big<std::uint32_t>(header.data()) != kMagic) {
    return fail("the other side does not speak the data plane's protocol");
  }
  const std::size_t size = load_big<std::uint32_t>(&header[kSizeAt]);
  TRY(check_size(size));
  Message message{.kind = Message::Kind{load_big<std::uint16_t>(&header[kKindAt])},
                  .body = std::string(size, '\0'),
                  .version = load_big<std::uint16_t>(&header[kVersionAt])};
  TRY(read(std::as_writable_bytes(std::span{message.body})));
  return message;
}

bool Connection::abandoned() const {
  // A hang-up is reported even though no event is asked for.
  return await(socket_.get(), 0, {.deadline = Clock::now()}).has_value();
}

Result<> Connection::write(Bytes bytes) {
  while (!bytes.empty()) {
    TRY(await(socket_.get(), POLLOUT, patience_));
    const ssize_t sent = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN) return fail("{}", errno_text());
    if (sent > 0) bytes = bytes.subspan(static_cast<std::size_t>(sent));
  }
  return {};
}

Result<> Connection::read(MutableBytes bytes) {
  while (!bytes.empty()) {
    TRY(await(socket_.get(), POLLIN, patience_));
    const ssize_t got = recv(socket_.get(), bytes.data(), bytes.size(), 0);
    if (got == 0) return fail("the connection was closed");
    if (got < 0 && errno != EAGAIN) return fail("{}", errno_text());
    if (got > 0) bytes = bytes.subspan(static_cast<std::size_t>(got));
  }
  return {};
}

}  // namespace penstock::plant
