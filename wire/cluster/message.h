#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "base/bytes.h"
#include "wire/cluster/entry.h"

/// What the appliances of a cluster send each other, as docs/link-protocol.md lays it out.
namespace penstock::wire::cluster {

inline constexpr std::uint8_t kVersion = 1;
inline constexpr std::size_t kEnvelopeSize = 8;
inline constexpr std::size_t kSignatureSize = 8;
/// What a link adds to a publisher's datagram.
inline constexpr std::size_t kCarriageSize = kEnvelopeSize + 8 + kSignatureSize;
/// Every message fits a datagram of this size, with the largest entry.
inline constexpr std::size_t kMinDatagram = 1200;

struct Envelope {
  Seat from = 0;
  Seat to = 0;
  Seat via = 0;
  unsigned strand = 0;
};

/// Says where an appliance is in a list, to each that it might get the list from.
struct Pull {
  std::uint64_t serial = 0;  ///< rises, even across restarts
  Place next;
  Seats wanted;
  Seats granted;  ///< those of them that it has last been told it gets all for
  std::uint64_t revision = 0;
  Position safe = 0;  ///< it and all that pull from it have what comes before
  Position held = 0;  ///< of a standby: it could go on from here
  std::uint16_t window = 0;
  std::uint8_t round = 0;  ///< changes when it wants all from `next` again
  Seat via = 0;            ///< the way that it wants its entries by
  bool is_standby = false;
  bool is_attached = false;  ///< the receiver is its source
  bool is_courting = false;  ///< it would like the receiver to be
  bool wants_status = false;
};

/// What an appliance could do for the sender of a pull.
struct Status {
  /// Where to begin, for one that cannot go on where it is.
  struct Offer {
    Place place;
    Seats granted;
    State state;
  };

  std::uint64_t serial = 0;  ///< the pull's
  Place end;
  Seats granted;   ///< those of the wanted for whom it has all from the pull's place on
  Seats upstream;  ///< itself, and all between it and the home; empty while it is cut off
  Offer offer;
};

/// All the entries from `first` up to `end` that any of the `granted` want.
struct Data {
  Place first;
  Position end = 0;
  std::uint64_t follows = 0;  ///< the term before, if this is the start of one
  Seats granted;
  std::uint64_t revision = 0;  ///< of the interests that they were chosen by; 0 if not known
  std::uint8_t round = 0;
  bool wants_pull = false;
  Bytes entries;
};

struct FormatRequest {
  FormatId format{};
  std::uint32_t offset = 0;
};

struct FormatPiece {
  FormatId format{};
  std::uint32_t size = 0;
  std::uint32_t offset = 0;
  Bytes bytes;
};

/// A publisher's datagram on its way to the home, or the reply.
struct Carried {
  bool is_reply = false;
  Seat edge = 0;  ///< the appliance that the publisher sends to
  std::uint8_t hops = 0;
  Bytes datagram;  ///< aligned as the message is
};

/// In the order of their kinds on the wire, so a new one goes last.
using Message = std::variant<Pull, Status, Data, FormatRequest, FormatPiece, Carried>;

struct Packet {
  Envelope envelope;
  Message message;
};

/// Signs one channel's packets with SipHash-2-4.
class Signer {
 public:
  explicit Signer(std::string_view secret);

  /// Adds the signature to the `size` bytes, and returns the new size.
  std::size_t sign(std::byte* packet, std::size_t size) const;
  /// The packet without its signature, if that is right.
  [[nodiscard]] std::optional<Bytes> verify(Bytes datagram) const;

 private:
  std::array<unsigned char, 16> key_{};
};

/// Takes a packet without its signature. Nothing unless it is of this version, and well formed.
std::optional<Packet> parse(Bytes packet);
/// Returns the size. There must be room.
std::size_t write(std::byte* to, const Envelope& envelope, const Message& message);

inline constexpr std::size_t kMaxStateSize = 64;
std::size_t write(std::byte* to, const State& state);
State read_state(Bytes bytes);

/// Adds entries to a `Data` packet, each as its difference from the one before.
class EntryWriter {
 public:
  /// Writes the start of the packet.
  EntryWriter(MutableBytes room, const Envelope& envelope, const Data& data);

  /// False if it does not fit.
  bool add(const Entry& entry, Bytes bytes);
  /// Returns the packet's size.
  std::size_t finish(Position end);

 private:
  MutableBytes room_;
  std::size_t size_;
  Position first_;
  Entry latest_;
};

class EntryReader {
 public:
  explicit EntryReader(const Data& data)
      : rest_{data.entries}, end_{data.end}, entry_{.position = data.first.position - 1} {}

  /// False after the last, and at one that is malformed.
  bool next();
  [[nodiscard]] bool has_read_all() const { return rest_.empty(); }
  [[nodiscard]] const Entry& entry() const { return entry_; }
  [[nodiscard]] Bytes bytes() const { return bytes_; }

 private:
  Bytes rest_;
  Position end_;
  Entry entry_;
  Bytes bytes_;
};

/// The way out, to other appliances.
class Post {
 public:
  /// Room for a packet, less its signature. Empty while none can be sent.
  virtual MutableBytes open() = 0;
  /// Signs and sends what has been written there.
  virtual void send(const Envelope& envelope, std::size_t size) = 0;

  void send(const Envelope& envelope, const Message& message) {
    const MutableBytes room = open();
    if (!room.empty()) send(envelope, write(room.data(), envelope, message));
  }

 protected:
  ~Post() = default;
};

}  // namespace penstock::wire::cluster
