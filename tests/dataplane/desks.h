#pragma once

#include <gtest/gtest.h>

#include <map>
#include <string>
#include <vector>

#include "tests/support/events.h"
#include "tests/support/ring_appliance.h"

namespace penstock::dataplane {

/// What a feed handler at one address has seen.
struct Desk {
  void receive(Bytes payload);

  /// `[1:a 2:b ~3 ]3`: a session begins, with numbered `order_ref`s, a heartbeat and its end.
  std::string story;
  std::vector<std::string> sessions;
  std::vector<std::string> events;
  std::vector<std::uint64_t> numbers;
  std::size_t packets = 0;
  std::size_t largest = 0;
};

plant::Subscription subscription(std::string name, std::string filter, std::uint32_t desk = 0,
                                 plant::StreamOptions options = {});

std::uint64_t reading(const Readings& readings, std::string_view name);

/// A stepped appliance with the channel `nasdaq`, and the desks that listen to it.
class Floor {
 public:
  explicit Floor(const config::Config& config = support::ring_config(),
                 const plant::Channel& channel = support::itch_channel());

  void subscribe(plant::Subscription subscription);
  /// Puts packets on the wire without stepping.
  void put(std::initializer_list<std::string> packets, Endpoint line = support::kFeed) const;
  /// Puts packets on the wire, and steps until the workers are idle.
  void send(std::initializer_list<std::string> packets, Endpoint line = support::kFeed);
  void wait(Duration duration);
  void collect();

  Desk& desk(std::uint32_t number = 0) { return desks_[support::desk(number)]; }
  std::uint64_t channel_count(std::string_view name);
  std::uint64_t stream_count(std::string_view name);

  support::RingAppliance appliance;

 private:
  std::map<Endpoint, Desk> desks_;
};

}  // namespace penstock::dataplane
