#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "plant/demand.h"
#include "wire/native/sender.h"

namespace penstock::client {

/// A publisher's sessions with the subscribers of a direct channel, each like its session with the
/// appliance. Has no socket or clock. Used by one thread at a time.
class DirectPeers {
 public:
  /// One that has been silent for this long holds nobody up: what it has no room for becomes a gap.
  static constexpr Duration kPatience = std::chrono::seconds{1};

  using Send = std::function<void(std::span<const Bytes> datagrams, Endpoint to)>;
  /// How many events each has been given, by session.
  using Marks = std::map<std::uint64_t, std::uint64_t>;

  /// `model` has all but the session.
  DirectPeers(wire::native::Sender::Settings model, Send send)
      : model_{std::move(model)}, send_{std::move(send)} {}

  /// Those that it had already keep their sessions. If it `is_late`, the others begin with a gap.
  void set(std::span<const plant::Demand::Subscriber> subscribers, bool is_late);

  [[nodiscard]] bool is_empty() const { return peers_.empty(); }
  [[nodiscard]] bool has_room() const;
  /// To the subscriber at that position.
  void push(std::size_t position, Bytes event, Instant now);

  void accept(Bytes datagram, Instant now);
  void poll(Instant now);
  [[nodiscard]] Instant deadline() const;
  void say_farewell();

  [[nodiscard]] Marks marks() const;
  /// The first that has not had all of those, or been told of the ones that it missed.
  [[nodiscard]] std::optional<Endpoint> behind(const Marks& marks) const;
  /// Whether each has had everything, or has been given up.
  [[nodiscard]] bool are_served() const;
  [[nodiscard]] Instant silent_since() const;

 private:
  struct Peer {
    std::string id;
    Endpoint to;
    wire::native::Sender sender;
    std::uint64_t missed = 0;
    bool is_given_up = false;
  };

  void poll(Peer& peer, Instant now);

  wire::native::Sender::Settings model_;
  Send send_;
  std::vector<std::unique_ptr<Peer>> peers_;
};

}  // namespace penstock::client
