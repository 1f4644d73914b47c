#pragma once

#include <functional>

#include "client/files/net/uplink.h"
#include "client/files/offer.h"
#include "client/files/swarm/seed.h"

namespace penstock::client::files {

/// Anyone can join a group, so each block is sealed with a key that only the offer carries.
class CastSender final : public Seed::Megaphone {
 public:
  /// It leaves by the interface that has the sender's address.
  static Result<std::unique_ptr<CastSender>> open(const Offer& offer, UploadCap& cap);
  static CastKey random_key();

  [[nodiscard]] bool has_room() const override { return cap_.is_open(); }
  void send(const Cast& cast) override;
  [[nodiscard]] std::uint64_t bytes_sent() const { return bytes_sent_; }

 private:
  CastSender(DatagramSocket socket, const Offer& offer, UploadCap& cap)
      : socket_{std::move(socket)}, offer_{offer}, cap_{cap} {}

  DatagramSocket socket_;
  const Offer& offer_;
  UploadCap& cap_;
  std::vector<std::byte> sealed_;
  std::vector<std::byte> datagrams_;
  std::uint64_t bytes_sent_ = 0;
};

/// A block that lacks a packet is lost, and is made up for by the peers.
class CastListener {
 public:
  CastListener(DatagramSocket socket, const Offer& offer)
      : socket_{std::move(socket)}, sender_{offer.sender.id}, key_{offer.key} {}

  [[nodiscard]] int descriptor() const { return socket_.descriptor(); }
  /// Hands on the blocks that have come.
  void receive(const std::function<void(PeerId, const Cast&)>& take);

 private:
  std::optional<Cast> add(Bytes datagram);

  DatagramSocket socket_;
  PeerId sender_;
  CastKey key_;
  Burst burst_;
  std::uint64_t serial_ = 0;
  std::vector<std::byte> sealed_;
};

}  // namespace penstock::client::files
