#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>

#include "ctl/daemon/inventory/catalog.h"
#include "plant/plant.h"
#include "plant/report.h"
#include "plant/users.h"

namespace penstock::ctl {

/// Where the data plane has put a channel.
struct Location {
  Ipv4 host;
  std::optional<Endpoint> address;  ///< of a native one
};

/// The plant and its schemas, indexed for the questions that rules ask. A change costs the
/// logarithm of the plant's size for each thing that it names.
class Inventory {
 public:
  template <typename T>
  using ByName = std::map<std::string, T, std::less<>>;

  /// Keeps together all that a listener at 0.0.0.0 might hear.
  struct PortFirst {
    bool operator()(Endpoint a, Endpoint b) const {
      return std::tie(a.port, a.address) < std::tie(b.port, b.address);
    }
  };
  /// The names of each destination's subscriptions. No set is empty.
  using Streams = std::map<Endpoint, std::set<std::string>, PortFirst>;

  /// Starts with the built-in schemas.
  Inventory() { put_schemas(built_in_schemas()); }

  /// Each is added, or replaces its namesake.
  void put_schemas(const KnownSchemas& schemas);
  void remove_schema(const std::string& name) { schemas_.erase(name); }

  void set_roster(plant::Roster roster) { roster_ = std::move(roster); }
  /// Takes another's schemas and roster.
  void adopt_rolls(const Inventory& other) {
    schemas_ = other.schemas_;
    roster_ = other.roster_;
  }

  /// Forgets where channels were, and learns it afresh.
  void locate(const plant::Report& running);

  /// The change must fit: what it removes exists, and no subscription is left without its channel.
  /// A channel that exists is replaced, and keeps its subscriptions.
  void apply(const plant::Change& change);

  /// The change that would take `change` back, were it applied now.
  [[nodiscard]] plant::Change inverse_of(const plant::Change& change) const;

  /// A copy in which each stream has just one of its subscriptions, which is all that rules on
  /// streams look at.
  [[nodiscard]] Inventory outline() const;

  [[nodiscard]] const ByName<KnownSchemaPtr>& schemas() const { return schemas_; }
  [[nodiscard]] const ByName<plant::Channel>& channels() const { return channels_; }
  [[nodiscard]] const ByName<plant::Subscription>& subscriptions() const { return subscriptions_; }
  [[nodiscard]] const plant::Roster& roster() const { return roster_; }
  /// The names of each user's subscriptions. No set is empty.
  [[nodiscard]] const ByName<std::set<std::string>>& owned() const { return owned_; }
  /// Those that are not built in, by the texts that declare them.
  [[nodiscard]] std::vector<plant::IdlFile> idl_files() const;
  [[nodiscard]] std::vector<const plant::Channel*> sources_first() const;
  /// Rises with each change that is applied.
  [[nodiscard]] std::uint64_t revision() const { return revision_; }
  /// Empty for an unknown channel.
  [[nodiscard]] const Streams& streams_of(std::string_view channel) const;
  /// Nothing for a channel that was not running when they were last located.
  [[nodiscard]] std::optional<Location> location_of(std::string_view channel) const;
  /// Where a channel listens, whether it chose the place or was given it.
  [[nodiscard]] std::span<const Endpoint> lines_of(const plant::Channel& channel) const;

  /// The group that `--to auto` has given to subscriptions with this share, if any.
  [[nodiscard]] std::optional<Endpoint> group_with(const std::string& channel,
                                                   const std::string& share) const;
  /// The latest that it gave out.
  [[nodiscard]] Ipv4 latest_group() const { return latest_group_; }

  /// An error suggests the nearest name.
  [[nodiscard]] Result<KnownSchemaPtr> schema(std::string_view name) const;
  [[nodiscard]] Result<const schemas::Schema*> schema_of(std::string_view channel) const;
  [[nodiscard]] Result<const plant::Channel*> channel(std::string_view name) const;
  [[nodiscard]] Result<const plant::Subscription*> subscription(std::string_view name) const;

 private:
  void add_subscription(const plant::Subscription& subscription);
  void remove_subscription(const std::string& name);

  ByName<KnownSchemaPtr> schemas_;
  ByName<plant::Channel> channels_;
  ByName<Location> locations_;
  ByName<plant::Subscription> subscriptions_;
  ByName<Streams> streams_;
  plant::Roster roster_;
  ByName<std::set<std::string>> owned_;
  std::set<std::tuple<std::string, std::string, Endpoint>> groups_;  ///< channel, share and group
  Ipv4 latest_group_;
  std::uint64_t revision_ = 0;
};

}  // namespace penstock::ctl
