#pragma once

#include <string>
#include <variant>
#include <vector>

#include "client/files/coding/span.h"
#include "client/files/manifest.h"
#include "client/peers/card.h"

/// What a file's sender and receivers say to each other, as docs/files.md lays it out.
namespace penstock::client::files {

/// A receiver has at most so many pieces open, from the first that it lacks on.
inline constexpr PieceIndex kWindow = 64;
/// The most requests that may await an answer from one peer.
inline constexpr std::size_t kDepth = 4;
inline constexpr std::size_t kDigestsInAnswer = 2048;

// Of the two processes themselves.

/// A receiver's first word. `who` stays the same when it restarts.
struct Join {
  std::string who;
};

/// From the sender.
struct Introduce {
  Card card;
};

/// It has the file under its name.
struct Stored {};

/// It has given the file up, and will not be back.
struct Quit {
  std::string why;
};

// Of what the speaker has.

/// All the digests, and every piece before `first`. It takes blocks of the pieces before `end`.
struct Window {
  PieceIndex first = 0;
  PieceIndex end = 0;
};

/// It can make this mix, and any from those that it has named before.
struct Holds {
  PieceIndex piece = 0;
  Mix mix{};
};

/// The piece has matched its digest.
struct Whole {
  PieceIndex piece = 0;
};

/// The piece has not, and it begins that afresh.
struct Forget {
  PieceIndex piece = 0;
};

/// A multicast block has reached it.
struct Heard {
  std::uint64_t serial = 0;
};

// Requests, each of which gets one answer, in order.

struct AskDigests {
  PieceIndex first = 0;
};

struct AskBlock {
  PieceIndex piece = 0;
  Mix mix{};
};

/// Empty if it no longer has that.
struct Answer {
  Bytes body;
};

using Message = std::variant<Join, Introduce, Stored, Quit, Window, Holds, Whole, Forget, Heard,
                             AskDigests, AskBlock, Answer>;

/// Replaces what `to` holds.
void write(Message message, std::vector<std::byte>& to);
/// The result points into the bytes. Refuses a piece that the content does not have.
Result<Message> read_message(Bytes bytes, const Content& content);

/// How a process reaches its peers. Messages arrive once and in order, until the two part.
class Post {
 public:
  virtual void meet(const Card& card) = 0;
  virtual void say(PeerId peer, Message message) = 0;
  /// For an answer. Other messages need not ask.
  [[nodiscard]] virtual bool has_room(PeerId peer) const = 0;

 protected:
  ~Post() = default;
};

}  // namespace penstock::client::files
