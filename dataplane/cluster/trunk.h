#pragma once

#include <array>
#include <cstdint>

#include "dataplane/cluster/author.h"
#include "dataplane/cluster/link_post.h"
#include "dataplane/cluster/list_reader.h"
#include "plant/report.h"
#include "wire/native/intake.h"

namespace penstock::dataplane {

/// Joins a channel to the same channel on the other appliances of a cluster. While it leads, it
/// writes the list that they pull. Otherwise it pulls that list, passes it on, and delivers it.
///
/// Used by the channel's first worker. Allocates only when it is made.
class Trunk {
 public:
  struct Settings {
    LinkPost::Settings post;
    ListReader::Settings reader;
    std::size_t strands = 1;
    wire::cluster::Strand::Settings strand;
  };

  /// A native channel, whose publishers may send to any appliance.
  class Door {
   public:
    /// A publisher's datagram that `edge` has carried here.
    virtual void accept_carried(const nic::Datagram& datagram, Seat edge, Instant now) = 0;
    /// The home's reply to one that was carried from here.
    virtual void accept_reply(Bytes datagram) = 0;
    /// It has begun to lead, or has stopped.
    virtual void change_role() = 0;

   protected:
    ~Door() = default;
  };

  /// `door` is null unless the channel takes publishers.
  Trunk(const Settings& settings, Fanout& fanout, Outbox& outbox,
        const matcher::Selection& interests, Door* door);

  void take_up(const TrunkPlan& plan);
  void accept(const nic::Datagram& datagram, Instant now);
  // Once in each poll, in this order. Each returns true if it has more to do at once.
  bool deliver(Instant now);
  bool send(bool has_input, Instant now);
  [[nodiscard]] Instant deadline() const;

  // For a door.
  /// Null unless it leads.
  [[nodiscard]] Author* author() { return leads_ ? &author_ : nullptr; }
  /// How far the standbys have got. Nothing unless publishers are to wait for other appliances.
  [[nodiscard]] std::optional<wire::native::Intake::Storage> copies() const;
  void carry_to_home(Bytes datagram) { carry({.edge = self_, .datagram = datagram}); }
  void carry_reply(Seat edge, Bytes datagram) { carry({true, edge, 0, datagram}); }

  // For the updater's thread.
  FormatTray& tray() { return reader_.formats().tray(); }
  Itinerary& itinerary() { return braid_.itinerary; }
  void report(plant::ChannelReport& report) const;

 private:
  void accept(const wire::cluster::Carried& carried, const nic::Datagram& datagram, Instant now);
  void carry(wire::cluster::Carried carried);
  void sift(wire::cluster::Log& log, std::size_t added);
  void note_term(std::uint64_t term);
  void settle_role();
  void begin_leading();
  [[nodiscard]] bool has_whole_list() const;
  void count_copies(Instant now);
  void show_state(Instant now);
  [[nodiscard]] std::optional<plant::LinkReport> report_link(Seat seat) const;

  const Seat self_;
  const bool delivers_;
  const TrunkPlan* plan_ = nullptr;
  LinkPost post_;
  Braid braid_;
  Sieve sieve_;
  Author author_{braid_, sieve_};
  ListReader reader_;
  Door* door_;

  bool leads_ = false;
  std::uint64_t highest_term_ = 0;      ///< that it has heard of
  wire::cluster::Position copied_ = 0;  ///< every awaited standby has had all before it
  Instant fed_at_;
  /// By which each appliance's publishers were last heard. Several pullers may claim to serve it.
  std::array<std::optional<wire::cluster::Envelope>, Seats::kCount> ways_back_;
  std::array<schemas::Event, matcher::kBurst> sifted_;

  struct Shown {
    Counter leads;
    Counter term;
    Counter routed;
    Counter hops;
    Counter is_cut_off;
    Counter has_soft_link;
    Counter reroutes;
    std::array<Counter, plant::kRendezvousStrands> sources;  ///< a seat, and above it a via
    wire::cluster::SharedSeats standbys;
    wire::cluster::SharedSeats in_step;
  } shown_;
};

}  // namespace penstock::dataplane
