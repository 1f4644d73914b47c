#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "nic/ring_peer.h"
#include "wire/native/receiver.h"
#include "wire/native/sender.h"

/// Publishers and subscribers for a simulated cluster, made of the real state machines.
namespace penstock::cluster_test {

inline constexpr const char* kTickIdl =
    "struct Tick { uint64 id; @key uint32 key; uint32 sender; };";
inline constexpr std::uint32_t kKeys = 100;

struct Tick {
  static Tick number(std::uint64_t id, std::uint32_t sender) {
    return {id, static_cast<std::uint32_t>((id * 0x9E3779B97F4A7C15 >> 32) % kKeys), sender};
  }

  std::uint64_t id = 0;  ///< counts its sender's, from 1
  std::uint32_t key = 0;
  std::uint32_t sender = 0;
};

class Desk final : wire::native::Receiver::Sink {
 public:
  /// `sent` is how many ticks each sender had sent when it subscribed.
  Desk(Endpoint own, std::size_t at, std::uint32_t keys, std::vector<std::uint64_t> sent)
      : address{own}, node{at}, keys_{keys}, began_after_{std::move(sent)} {}

  void receive(const nic::UdpMessage& message, Instant now) {
    receiver_.accept(message.payload, message.source.address, now);
  }
  std::optional<nic::UdpMessage> poll(Instant now);

  [[nodiscard]] bool has_last_of(std::span<const std::uint64_t> sent) const;
  /// Whether it has had what it wants once and in order, and a notice wherever any is missing.
  [[nodiscard]] ::testing::AssertionResult accounts_for(std::span<const std::uint64_t> sent) const;
  /// The same, with nothing missing and no notice.
  [[nodiscard]] ::testing::AssertionResult is_complete(std::span<const std::uint64_t> sent) const;

  const Endpoint address;
  const std::size_t node;
  bool is_killed = false;
  std::vector<std::optional<Tick>> items;  ///< nothing for a gap, or a new session
  std::uint64_t missing = 0;
  unsigned sessions = 0;
  bool is_stale = false;

 private:
  void begin_session(std::uint64_t session) override;
  void describe(FormatId /*format*/, Bytes /*description*/) override {}
  void event(std::uint64_t number, FormatId format, Bytes event) override;
  void gap(const wire::native::Receiver::Gap& gap) override;
  void end_session() override {}
  void freshness(wire::native::Receiver::Freshness now) override {
    is_stale = now != wire::native::Receiver::Freshness::kLive;
  }

  /// The first beyond `id` that it must have.
  [[nodiscard]] std::uint64_t next_wanted(std::uint32_t sender, std::uint64_t id) const;

  std::uint32_t keys_;
  std::vector<std::uint64_t> began_after_;
  std::map<std::uint32_t, std::uint64_t> latest_;
  wire::native::Receiver receiver_{{}, *this};
};

struct Trader {
  Endpoint address;
  std::size_t edge = 0;
  wire::native::Sender sender;
  std::uint64_t due = 0;  ///< the ticks that it has been told to send
  Instant moved_at;
};

}  // namespace penstock::cluster_test
