#pragma once

#include <cstdint>
#include <span>

#include "dataplane/channel/step.h"
#include "dataplane/cluster/braid.h"
#include "dataplane/cluster/sieve.h"
#include "matcher/memory/keys.h"

namespace penstock::dataplane {

/// Writes a channel's list for the cluster, on the appliance that leads it. Used by one worker.
class Author {
 public:
  Author(Braid& braid, Sieve& sieve) : braid_{braid}, sieve_{sieve}, keys_{braid.schema} {}

  /// Goes on with the list that the logs have, from that place.
  void take_over(wire::cluster::Place place);
  void begin_list(std::uint64_t term, bool keeps_all);
  void take_up(const TrunkPlan& plan);

  void add(const Step& step);
  void add_gap(std::uint64_t count);

  // For a native channel.
  /// What follows is a publisher's, from that number of its session on.
  void attribute(std::uint64_t publisher, std::uint64_t number) {
    publisher_ = publisher;
    number_ = number;
  }
  /// Takes those at the front that this appliance's own streams have had under an earlier home, and
  /// returns how many. Others may still lack them.
  std::size_t add_repeats(std::span<const Bytes> events, FormatId format);

  [[nodiscard]] wire::cluster::Position end() const { return end_; }

 private:
  using Entry = wire::cluster::Entry;
  using State = wire::cluster::State;

  void add_events(std::span<const schemas::Event> events);
  void append(Entry entry, Bytes bytes, wire::cluster::Log& log);
  void restate(State state);
  [[nodiscard]] State with_session(State state) const;
  [[nodiscard]] State with_feed(State state) const;
  [[nodiscard]] std::size_t strand_of(const schemas::Event& event) const;
  [[nodiscard]] FormatId short_name_of(FormatId format) const;
  void finish();

  Braid& braid_;
  Sieve& sieve_;
  matcher::KeyNames keys_;
  bool has_interests_ = false;
  bool keeps_all_ = true;  ///< even what nobody wants, for standbys
  std::uint64_t term_ = 0;
  wire::cluster::Position end_ = 0;
  std::uint64_t publisher_ = 0;
  std::uint64_t number_ = 0;
};

}  // namespace penstock::dataplane
