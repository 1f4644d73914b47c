#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "ctl/daemon/cluster/membership/enrolment.h"
#include "ctl/daemon/cluster/membership/vault.h"
#include "ctl/daemon/cluster/routing/requests.h"
#include "ctl/daemon/cluster/routing/succession.h"
#include "ctl/daemon/cluster/timeline.h"
#include "ctl/daemon/state/commons.h"
#include "ctl/daemon/state/controller.h"

namespace penstock::ctl::cluster {

/// An appliance's part in its cluster. It has etcd agree to each change before that is made here,
/// and a thread of its own follows what the others change, claims channels, and answers roll calls.
class Cluster final : public Commons {
 public:
  struct Settings {
    Applicant applicant;
    Duration lease{};
    /// Called with each change that has come from elsewhere, once it is in force.
    std::function<void(const plant::Change&)> on_adoption;
  };

  /// What the appliances have said of themselves, by their names.
  using Answers = std::map<std::string, Answer>;
  using EditTopology = std::function<Result<std::vector<Etcd::Write>>(Topology&, const Accord&)>;

  Cluster(Etcd& etcd, Settings settings, Deployment& deployment, Controller& controller);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster();

  bool catch_up() override;
  Outcome<> settle(plant::Change& change) override;
  Outcome<> check_unused(const std::string& channel) override;
  Outcome<> share(const plant::Change& change, const Inventory* rolls) override;
  void conclude(const plant::Change& change, bool is_made) override;

  // For any thread.
  /// `edit` returns what else is to be written.
  Outcome<> edit_topology(const EditTopology& edit);
  /// Returns once every live appliance has this one's changes in force, or after two seconds.
  void await_others() const;
  /// Of those that answer in time, this one included.
  Answers call_roll();
  /// Why it is out of touch with the cluster; empty while it is not.
  [[nodiscard]] std::string fault() const;
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] AccordPtr accord() const { return mirror_.latest(); }
  [[nodiscard]] const Timeline& timeline() const { return timeline_; }

 private:
  // In sharing.cpp.
  /// Null unless it has this appliance, and all that this has written.
  [[nodiscard]] AccordPtr usable_accord() const;
  [[nodiscard]] Outcome<AccordPtr> accord_to_change() const;
  Outcome<> publish(std::vector<Etcd::Write> writes, Revision plant_revision);
  void note_written(Revision revision);

  void run(const std::stop_token& stop);
  void step(Instant now);
  [[nodiscard]] bool is_routed_by(const Accord& accord) const;
  bool supply_interests(const std::vector<plant::Channel>& channels, const plant::Report& report,
                        const Accord& accord);
  /// By channel.
  std::map<std::string, Claim> plan_claims(const plant::Report& report, const Accord& accord,
                                           Instant now);
  void write_claim(const std::string& channel, const Claim& next, const Accord& accord);
  void say_in_force(const plant::Report& report, const Accord& accord, Instant now);
  [[nodiscard]] Answer own_answer(Revision call) const;

  Etcd& etcd_;
  const std::string name_;
  const Settings settings_;
  Deployment& deployment_;
  Controller& controller_;
  Mirror mirror_{etcd_};
  Enrolment enrolment_{etcd_, settings_.applicant, settings_.lease};
  Requests requests_{etcd_, mirror_, deployment_, name_};
  Vault vault_{etcd_, name_};
  Timeline timeline_{name_};

  std::atomic<Revision> written_ = 0;        ///< its latest write that an accord must have
  std::atomic<Revision> plant_written_ = 0;  ///< and the latest of those to the plant
  std::atomic<Revision> plant_in_force_ = 0;
  Revision answered_ = 0;
  Instant unsaid_since_ = kNever;

  // The writer's.
  AccordPtr adopted_;
  std::optional<Inventory> rolls_;  ///< of `plant_in_force_`
  std::vector<Etcd::Write> undo_;   ///< of the change under way

  mutable std::mutex mutex_;  ///< guards the next four
  std::map<std::string, Succession> successions_;
  bool has_new_awaited_ = false;
  Revision routed_ = 0;  ///< of the accord in force; 0 while another is being adopted
  std::string adoption_fault_;

  std::jthread thread_;
};

}  // namespace penstock::ctl::cluster
