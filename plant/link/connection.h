#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/file_descriptor.h"
#include "base/result.h"

namespace penstock::plant {

inline constexpr std::uint16_t kProtocolVersion = 6;
inline constexpr std::size_t kMaxMessageBody = std::size_t{1} << 30;

/// On the socket: `PSTK`, version (2 bytes), kind (2), the body's size (4), all big-endian, and the
/// body. That header never changes, so any two releases can tell that they differ.
struct Message {
  enum class Kind : std::uint16_t {
    kHello = 1,      ///< no body
    kApply = 2,      ///< a `Change`, as `to_lines` writes it
    kReconcile = 3,  ///< a `Plant`, likewise
    kReport = 4,     ///< no body; answered once all earlier changes are made
    kDone = 5,       ///< a `Report` in JSON or part of a capture, if one was asked for
    kRefused = 6,    ///< the reason, as text
    kInspect = 7,    ///< an `Inquiry` in JSON; answered at once
    kCapture = 8,    ///< a `CaptureOrder` in JSON; answered at once
  };

  Kind kind{};
  std::string body;
  std::uint16_t version = kProtocolVersion;
};

/// When to stop waiting for the other side.
struct Patience {
  Instant deadline = kNever;
  int cancel = -1;  ///< a descriptor that ends the wait by becoming readable; not owned
};

/// Waits for `events` (those of poll) on a descriptor.
Result<> await(int descriptor, short events, Patience patience);

/// One end of a connection on the data plane's socket, which carries one request and its reply.
class Connection {
 public:
  Connection(FileDescriptor socket, Patience patience)
      : socket_{std::move(socket)}, patience_{patience} {}

  Result<> send(const Message& message);
  Result<Message> receive();

  void set_deadline(Instant deadline) { patience_.deadline = deadline; }
  [[nodiscard]] bool abandoned() const;

 private:
  Result<> write(Bytes bytes);
  Result<> read(MutableBytes bytes);

  FileDescriptor socket_;
  Patience patience_;
};

}  // namespace penstock::plant
