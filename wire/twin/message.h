#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <variant>

#include "wire/packet.h"

/// What twins send each other, as docs/twins.md lays it out.
namespace penstock::wire::twin {

inline constexpr std::uint8_t kVersion = 1;
inline constexpr std::size_t kHeaderSize = 8;

enum class Phase : std::uint8_t {
  kWaiting,    ///< for the feed
  kProposing,  ///< has seen a session, and holds it until the two agree where it starts
  kJoining,    ///< goes over what its partner has done, and no further
  kLive,
  kOut,  ///< cannot send what its partner does, so sends nothing
};

/// A decision that the feed alone does not show: a gap given up, or new sessions for all streams.
struct Ruling {
  Sequence first{};
  std::uint64_t count = 0;
  std::uint64_t origin = 0;  ///< of the new sessions; 0 in a gap
};

struct Status {
  static constexpr std::size_t kPastChanges = 8;
  static constexpr std::size_t kComingChanges = 24;

  std::uint64_t life = 0;    ///< differs each time that the channel starts
  std::uint64_t serial = 0;  ///< rises within a life
  std::uint64_t rank = 0;    ///< the twin with the higher one is the senior

  Phase phase = Phase::kWaiting;
  bool has_caught_up = false;
  bool has_ended = false;
  std::uint64_t shares_with = 0;  ///< the life of the partner without which it rules nothing

  SessionName session{};
  std::uint64_t origin = 0;  ///< from which its streams' sessions are named
  std::uint64_t earlier_origin = 0;
  Sequence first{};
  Sequence next{};
  Sequence first_held{};
  Sequence hole_end{};  ///< if set, it is ready to give up the numbers from `next` to this

  std::uint64_t rulings = 0;
  std::uint64_t ruling_index = 0;  ///< the first that its partner lacks, if it still has that
  Ruling ruling;

  std::uint64_t story = 0;  ///< a hash of its rulings and changes
  Sequence story_end{};     ///< where the last of them was
  std::array<std::uint64_t, kPastChanges + kComingChanges> changes{};  ///< a digest of each, or 0
};

struct Request {
  SessionName session{};
  Sequence first{};
  std::uint16_t count = 0;
};

struct Reply {
  Bytes datagram;  ///< in the feed's own framing
};

/// In the order of their kinds on the wire, so a new one goes last.
using Message = std::variant<Status, Request, Reply>;

std::optional<Message> parse(Bytes datagram);
/// Returns the size. There must be room, which 512 bytes are for all but a reply's datagram.
std::size_t write(std::byte* to, const Message& message);

}  // namespace penstock::wire::twin
