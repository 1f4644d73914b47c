#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "nic/ring_peer.h"
#include "wire/native/receiver.h"
#include "wire/sequencer.h"

/// Subscribers for a simulation, made of the real state machines.
namespace penstock::delivery {

/// The tests' events are ITCH messages whose `timestamp` is their number in the feed.
using EventId = std::uint64_t;
EventId id_of(Bytes event);

class Listener {
 public:
  /// An event, or else a report of missing ones.
  struct Item {
    EventId event = 0;
    std::uint64_t missing = 0;
  };

  Listener(Endpoint to, Endpoint own) : group{to}, address{own} {}
  virtual ~Listener() = default;

  virtual void receive(const nic::UdpMessage& message, Instant now) = 0;
  /// The requests to send now.
  virtual std::vector<nic::UdpMessage> poll(Instant now) = 0;

  [[nodiscard]] std::vector<EventId> ids() const;
  [[nodiscard]] std::uint64_t missing() const;
  /// For a failure's message.
  [[nodiscard]] std::string story() const;
  [[nodiscard]] bool has_reached(EventId last) const { return latest_ >= last; }
  /// Whether it has had the wanted events in order and once, with a report wherever any is missing.
  /// If that `is_exact`, each report must also have the right count.
  [[nodiscard]] ::testing::AssertionResult accounts_for(std::span<const EventId> wanted,
                                                        bool is_exact) const;

  const Endpoint group;
  const Endpoint address;
  std::vector<Item> items;
  bool keeps_bytes = false;
  std::vector<std::string> kept;  ///< if so
  unsigned sessions = 0;
  unsigned ends = 0;
  bool is_stalled = false;  ///< it reads nothing, so what comes is lost

 protected:
  void add_event(Bytes event) {
    items.push_back({.event = latest_ = id_of(event)});
    if (keeps_bytes) kept.emplace_back(text_of(event));
  }

 private:
  EventId latest_ = 0;
};

class NativeListener final : public Listener, wire::native::Receiver::Sink {
 public:
  using Receiver = wire::native::Receiver;

  NativeListener(Endpoint to, Endpoint own, Receiver::Settings settings)
      : Listener{to, own}, receiver_{settings, *this} {}

  void receive(const nic::UdpMessage& message, Instant now) override;
  std::vector<nic::UdpMessage> poll(Instant now) override;

  std::vector<Receiver::Freshness> moods;

 private:
  void begin_session(std::uint64_t /*session*/) override { ++sessions; }
  void describe(FormatId /*format*/, Bytes /*description*/) override {}
  void event(std::uint64_t /*number*/, FormatId format, Bytes event) override {
    if (!wire::native::is_notice(format)) add_event(event);
  }
  void gap(const Receiver::Gap& gap) override { items.push_back({.missing = gap.count}); }
  void end_session() override { ++ends; }
  void freshness(Receiver::Freshness now) override { moods.push_back(now); }

  Receiver receiver_;
};

/// Arbitrates between its servers' streams as between lines, and asks each in turn.
class MoldListener final : public Listener, wire::Sequencer::Sink {
 public:
  MoldListener(Endpoint to, Endpoint own, std::vector<Endpoint> servers);

  void receive(const nic::UdpMessage& message, Instant now) override;
  std::vector<nic::UdpMessage> poll(Instant now) override;

 private:
  void begin_session(const wire::SessionName& /*name*/, wire::Sequence /*first*/) override {
    ++sessions;
  }
  void events(wire::Sequence first, std::span<const Bytes> events,
              wire::Sequencer::Origin origin) override;
  void gap(wire::Sequence /*first*/, std::uint64_t count) override {
    items.push_back({.missing = count});
  }
  void end_session() override { ++ends; }

  std::vector<Endpoint> servers_;
  wire::Sequencer sequencer_;
};

}  // namespace penstock::delivery
