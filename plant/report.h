#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/counter.h"
#include "base/endpoint.h"
#include "plant/cluster.h"

namespace penstock::plant {

/// What a derived channel has had from one source.
struct SourceReport {
  std::string name;
  std::uint64_t events = 0;
  std::uint64_t queued = 0;
  std::uint64_t queued_bytes = 0;
};

struct JournalReport {
  std::uint64_t position = 0;  ///< where the channel is
  std::uint64_t written = 0;   ///< and the files
  std::string fault;           ///< why they cannot be written, if so
};

struct ChannelReport {
  std::string name;
  unsigned worker = 0;
  Ipv4 host;                        ///< the address of its port
  std::optional<Endpoint> address;  ///< where a native channel's publishers send
  std::string state;                ///< waiting, live, stale or ended; or idle or paused
  std::string session;              ///< the feed's, in printable ASCII; empty while waiting
  std::uint64_t first_sequence = 0;
  std::uint64_t next_sequence = 0;
  std::string twin;        ///< waiting, joining, paired, alone or out; empty without one
  std::string twin_fault;  ///< why it is out
  Readings counters;

  // Of a derived channel.
  std::vector<SourceReport> sources;
  std::string at;          ///< where its code runs now
  std::string code_fault;  ///< the latest, with its line
  std::string code_skip;   ///< the same for a field that an event lacked

  std::optional<JournalReport> journal;
  std::uint64_t view = 0;  ///< the number of the latest
  std::vector<std::string> members;
  std::optional<TrunkReport> trunk;  ///< in a cluster

  [[nodiscard]] bool is_in_session() const { return state == "live" || state == "stale"; }
};

struct StreamReport {
  std::string channel;
  Endpoint to;
  std::optional<Endpoint> recovery;  ///< where it takes requests
  std::string session;               ///< empty until the feed has begun
  std::uint64_t next_sequence = 1;
  std::uint64_t subscriptions = 0;
  bool is_catching_up = false;  ///< it is being sent from the journal
  std::string slow;             ///< the latest sign that it or a subscriber cannot keep up, if any
  Readings counters;
};

struct SubscriptionReport {
  std::string name;
  std::uint64_t matches = 0;  ///< the events that have passed its filter
  std::optional<Endpoint> recovery;
};

/// The counters of a port or of a worker.
struct PartReport {
  std::string name;
  Readings counters;

  [[nodiscard]] bool has_lost_link() const {
    return value_of(counters, "link_losses") != 0 && value_of(counters, "link_up") == 0;
  }
};

/// What a data plane has done since it started.
struct Report {
  std::vector<ChannelReport> channels;
  std::vector<StreamReport> streams;
  std::vector<PartReport> ports;
  std::vector<PartReport> workers;
  std::vector<SubscriptionReport> subscriptions;
};

/// Which of the many streams and subscriptions a report is to have.
struct Inquiry {
  // Streams are in the order of their channels' names, and then of their destinations.
  std::string after_channel;
  std::optional<Endpoint> after_to;
  std::uint64_t max_streams = UINT64_MAX;
  bool only_slow_streams = false;          ///< and those that have left events out
  std::vector<std::string> subscriptions;  ///< those that are not running are left out
};

}  // namespace penstock::plant
