#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "client/os/datagram_socket.h"
#include "client/peers/card.h"
#include "client/peers/handler.h"
#include "wire/native/intake.h"
#include "wire/native/sender.h"

namespace penstock::client {

/// The first byte of the messages that links keep to themselves.
enum class Courtesy : std::uint8_t { kHello = 1, kPing, kBye };

/// Its low byte is the version of all that peers say to each other.
inline constexpr FormatId kPeersFormat{0x7065'6572'7301};

/// One socket, and on it a native session each way with every peer. Messages arrive once and in
/// order, and only from those who have seen its card. It never waits. Used by one thread at a time.
class Links final : wire::native::Intake::Sink {
 public:
  static constexpr std::size_t kMaxPeers = 1000;
  /// One that is silent for this long has failed.
  static constexpr Duration kPatience = std::chrono::seconds{5};

  struct Settings {
    Ipv4 address;
    bool gives = false;
    bool takers_meet = false;  ///< two that give never do
    bool yields = false;
  };

  /// Two that have parted never meet again.
  enum class Standing { kStranger, kPeer, kLeft, kFailed };

  static Result<std::unique_ptr<Links>> open(Settings settings);
  /// Before any call that is not const.
  void attach(PeerHandler& handler) { handler_ = &handler; }

  [[nodiscard]] const Card& card() const { return card_; }
  [[nodiscard]] const DatagramSocket& socket() const { return socket_; }

  /// Greets it, and so is met in turn.
  void meet(const Card& card);
  [[nodiscard]] Standing standing_of(PeerId peer) const;

  /// Copies it. It leaves in the next `transmit`.
  void send(PeerId peer, std::span<const Bytes> pieces) { peers_.at(peer).sender.push(pieces); }
  /// Small messages need not ask.
  [[nodiscard]] bool has_room(PeerId peer) const { return peers_.at(peer).sender.has_room(); }
  [[nodiscard]] Instant silent_since(PeerId peer) const {
    return peers_.at(peer).sender.silent_since();
  }
  /// The size that fills one packet.
  [[nodiscard]] std::size_t best_size(PeerId peer) const;
  [[nodiscard]] std::uint64_t bytes_sent() const { return bytes_sent_; }

  /// Returns whether anything has happened.
  bool receive(Instant now);
  /// Returns when it is next due.
  Instant transmit(Instant now);

  /// The handler hears nothing more. Go on receiving and transmitting until it `has_left`.
  void say_bye(Instant now);
  [[nodiscard]] bool has_left(Instant now) const;

 private:
  struct Peer {
    Endpoint to;
    std::size_t max_datagram = 0;
    wire::native::Sender sender;
    Instant spoke_at;
    bool is_heard = false;
    std::optional<std::string> parting;
  };

  Links(DatagramSocket socket, Settings settings);

  void take(Bytes datagram, Endpoint from, Instant now);
  void take_message(Bytes message);
  bool part_with_the_gone(Instant now);

  wire::native::Intake::Verdict verdict_on(FormatId format) override;
  void attribute(std::uint64_t session, std::uint64_t /*number*/, bool /*is_durable*/) override {
    speaker_ = session;
  }
  void submit(FormatId /*format*/, Bytes /*description*/) override {}
  std::size_t events(FormatId format, std::span<const Bytes> events) override;
  bool other_record(const wire::native::Record& /*record*/) override { return false; }
  void fragment(wire::native::Intake::Seat /*seat*/, Bytes /*bytes*/) override {}
  bool large_event(wire::native::Intake::Seat seat,
                   const wire::native::EventLog::Entry& entry) override;
  void abandon_large_event(wire::native::Intake::Seat /*seat*/) override {}

  DatagramSocket socket_;
  Card card_;
  Settings settings_;
  PeerHandler* handler_ = nullptr;
  Instant said_bye_at_ = kNever;

  std::map<PeerId, Peer> peers_;
  std::map<PeerId, Standing> gone_;
  Burst burst_;
  wire::native::EventLog log_{kMaxEventSize};  ///< only to put long messages together in
  wire::native::Intake intake_;
  PeerId speaker_ = 0;
  std::vector<std::pair<Endpoint, wire::native::Packet>> replies_;
  std::uint64_t bytes_sent_ = 0;
};

}  // namespace penstock::client
