#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ctl/daemon/cluster/agreement/etcd.h"
#include "plant/plant.h"

/// What the appliances of a cluster agree on, and where that lies in etcd.
namespace penstock::ctl::cluster {

using plant::Seat;

inline constexpr unsigned kLayoutVersion = 1;

namespace keys {

/// Every appliance has a copy of all under this.
inline const std::string kState = "state/";
inline const std::string kCharter = kState + "charter";
inline const std::string kTopology = kState + "topology";
/// Written with each change of the topology, schemas, channels or users, so that those take turns.
inline const std::string kPlant = kState + "plant";
inline const std::string kSchemas = kState + "schemas/";
inline const std::string kRoster = kState + "roster";
inline const std::string kChannels = kState + "channels/";
/// Under an appliance's lease. It holds the latest revision of the plant that is in force there.
inline const std::string kLive = kState + "live/";
inline const std::string kRollCall = kState + "roll-call";
inline const std::string kReports = kState + "reports/";

inline std::string channel(const std::string& name) { return kChannels + name + '/'; }
inline std::string spec(const std::string& name) { return channel(name) + "spec"; }
inline std::string claim(const std::string& name) { return channel(name) + "claim"; }
inline std::string interests(const std::string& name) { return channel(name) + "interests/"; }
inline std::string subscriptions(const std::string& appliance) {
  return "subscriptions/" + appliance + '/';
}

}  // namespace keys

struct Charter {
  unsigned version = kLayoutVersion;
  std::string id;
  std::string key;  ///< of the links' signatures
};

struct Member {
  std::string name;
  Seat seat = 0;
  Endpoint address;     ///< of its first channel's links
  std::string machine;  ///< tells it from another that takes its name
  bool is_drained = false;
};

struct Cable {
  std::string a;  ///< the lesser name
  std::string b;

  friend auto operator<=>(const Cable&, const Cable&) = default;
};

struct Topology {
  std::vector<Member> members;  ///< by seat
  std::vector<Cable> links;     ///< sorted

  /// Null if there is none.
  [[nodiscard]] const Member* find(std::string_view name) const;
  /// The error suggests the nearest name.
  [[nodiscard]] Result<const Member*> member(std::string_view name) const;
  [[nodiscard]] std::string name_of(Seat seat) const;
};

/// Who sequences a channel.
struct Claim {
  std::string home;
  std::uint64_t term = 0;
  std::uint64_t incarnation = 0;
  bool is_sole = false;
  bool continues = false;
  bool is_resigned = false;
  std::vector<std::string> in_step;  ///< the standbys that have all that is safe, sorted
  std::string favourite;             ///< the first of the homes, when it was made

  /// With nobody to await.
  [[nodiscard]] plant::Lead lead() const { return {term, incarnation, is_sole, continues}; }

  friend bool operator==(const Claim&, const Claim&) = default;
};

/// What one appliance asks of a channel.
struct Request {
  std::vector<plant::Want> wants;
  bool has_subscriptions = false;  ///< other than leases

  friend bool operator==(const Request&, const Request&) = default;
};

/// All under `keys::kState`, at one revision.
struct Accord {
  using Records = std::map<std::string, std::shared_ptr<const Etcd::Record>, std::less<>>;

  /// What it cannot read is its `fault`.
  static Accord of(Records records, Revision revision);

  /// Empty, and of revision 0, if there is none.
  [[nodiscard]] const Etcd::Record& record(std::string_view key) const;
  [[nodiscard]] std::vector<const Etcd::Record*> under(std::string_view prefix) const;
  [[nodiscard]] Revision plant_revision() const { return record(keys::kPlant).modified; }
  [[nodiscard]] const Claim* claim_on(const std::string& channel) const;
  [[nodiscard]] bool is_live(const std::string& appliance) const {
    return live.contains(appliance);
  }

  Records records;
  Revision revision = 0;
  std::string fault;
  Charter charter;
  Topology topology;
  std::map<std::string, Revision> live;  ///< with the plant that each has in force
  std::map<std::string, plant::Channel> channels;
  std::map<std::string, Claim> claims;
};

/// Something that has happened in the cluster.
struct Incident {
  std::string time;
  std::string text;
  bool is_bad = false;
};

/// What an appliance says of itself when the roll is called.
struct Answer {
  struct Channel {
    std::string name;
    plant::TrunkReport trunk;
    std::uint64_t lost = 0;
  };

  Revision call = 0;
  std::uint64_t subscriptions = 0;  ///< leases included
  std::vector<std::string> faults;
  std::vector<Channel> channels;
  std::vector<Incident> incidents;  ///< that only it has seen
};

/// The file in a state folder that says which cluster it belongs to.
struct Papers {
  unsigned version = kLayoutVersion;
  std::string cluster;  ///< its charter's id
  std::string name;
  std::string machine;
};

}  // namespace penstock::ctl::cluster
