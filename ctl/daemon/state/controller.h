#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "ctl/daemon/access/caller.h"
#include "ctl/daemon/inventory/leases.h"
#include "ctl/daemon/inventory/site.h"
#include "ctl/daemon/plans/blueprint.h"
#include "ctl/daemon/plans/import.h"
#include "ctl/daemon/refusal.h"
#include "ctl/daemon/state/deployment.h"
#include "ctl/daemon/state/lease_terms.h"
#include "ctl/daemon/state/lookout.h"

namespace penstock::ctl {

/// Turns requests into changes that obey the rules, and is the deployment's one writer.
/// Any thread may call it; changes take turns.
class Controller {
 public:
  /// Where in its feed a change is to be made, if not at once. Its channel is filled in here.
  using At = std::optional<plant::Place>;

  /// Where in its channel's journal a new subscription begins, if not now.
  using From = std::optional<std::uint64_t>;
  using Revise = std::function<Result<plant::Derivation>(const plant::Derivation&)>;
  using EditRoster = std::function<Outcome<>(plant::Roster&, const Inventory&)>;

  Controller(Deployment& deployment, const Site& site) : deployment_{deployment}, site_{site} {}

  /// Takes the schemas of one IDL text, all or none. Returns any warnings.
  Outcome<std::vector<std::string>> add_schemas(const KnownSchemas& file);
  Outcome<> remove_schema(const std::string& name);

  /// Gives the channel its schema's IDL.
  Outcome<> add_channel(plant::Channel channel);
  /// These two return any warnings. `framing` is the one that was asked for, if any.
  Outcome<std::vector<std::string>> derive(plant::Channel channel,
                                           std::optional<plant::Framing> framing);
  Outcome<std::vector<std::string>> revise(const std::string& name, const Revise& revision);
  /// For its admission and its retention.
  Outcome<> edit_channel(const std::string& name,
                         const std::function<Result<>(plant::Channel&)>& edit);
  Outcome<> remove_channel(const std::string& name, bool force);

  /// These two return the subscription as it then stands, with any group that it was given.
  Outcome<plant::Subscription> add_subscription(plant::Subscription subscription, const At& at = {},
                                                From from = {});
  Outcome<plant::Subscription> set_filter(const std::string& name, std::string filter,
                                          const At& at = {}, const Caller& caller = {},
                                          bool has_snapshot = false);
  Outcome<> import(Import import, const At& at = {});
  Outcome<> remove_subscription(const std::string& name, const At& at = {},
                                const Caller& caller = {});

  /// The roster is in force once it is stored. Subscriptions and publishers follow before this
  /// returns, or else as soon as the data plane runs.
  Outcome<> edit_roster(const EditRoster& edit);
  /// Makes the plant as the blueprint has it, all or nothing; or else only says what that would do.
  Outcome<Rebuilding> apply(Blueprint blueprint, bool is_dry_run);
  Outcome<std::string> back_up();

  /// The lease's id is the subscription's name. Taking it again as it stands only renews it.
  /// One that `ends_here`, at a socket of penstockd's, needs no entitlement to that address.
  Outcome<> hold_lease(plant::Subscription subscription, Instant now, bool ends_here = false,
                       From from = {});
  /// Waits for no turn.
  Outcome<> renew_lease(const std::string& id, Instant now);
  Outcome<> end_lease(const std::string& id) { return remove(lease_name(id), {}, {}); }

  Result<> synchronise();

  /// Takes up what other appliances have changed, and calls `then` in the same turn. Does neither
  /// while a change is under way.
  void follow_commons(const std::function<void()>& then);

  /// Ends leases that have run out, and now and then retries what failed to start, and logs
  /// what has gone wrong.
  void tend(Instant now);

 private:
  template <typename Work>
  Outcome<> in_turn(Work work);

  Outcome<> open_channel(plant::Channel channel, const Inventory& inventory);
  Outcome<> commit(plant::Change change, std::string_view news, const At& at = {});
  Outcome<> remove(const std::string& subscription, const At& at, const Caller& caller);
  void catch_up();
  void enforce_roster();
  void look_out(Instant now);

  Deployment& deployment_;
  const Site& site_;
  std::timed_mutex turn_;
  bool is_roster_enforced_ = false;
  Instant next_retry_;
  Instant next_look_;
  Lookout lookout_;
  LeaseTerms lease_terms_{deployment_};
};

}  // namespace penstock::ctl
