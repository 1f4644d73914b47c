#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "dataplane/cluster/trunk.h"
#include "dataplane/site.h"

namespace penstock::dataplane {

/// All that the updater knows and owns of a channel's part in a cluster.
class TrunkRecord {
 public:
  /// The links use the first port.
  static Result<std::unique_ptr<TrunkRecord>> open(const plant::Channel& spec,
                                                   const schemas::Schema& schema, Site& site,
                                                   unsigned worker, Fanout& fanout,
                                                   Trunk::Door* door);

  Trunk& trunk() { return *trunk_; }
  matcher::Selection& selection() { return selection_; }

  /// An appliance whose filters cannot be indexed gets every event instead.
  void take(const plant::Interests& interests);

  /// As for a channel's own plan.
  void make_plan(const plant::Channel& spec);
  void retire_plan();
  void assign_to(WorkerPlan& plan) const;

  void report(plant::ChannelReport& report) const;

 private:
  using Tickets = std::map<plant::Want, matcher::Selection::Ticket>;

  TrunkRecord(const schemas::Schema& schema, Site& site);

  bool replace(Seat seat, std::span<const plant::Want> wants);

  nic::Port& port_;
  std::unique_ptr<nic::Listener> listener_;
  std::map<Endpoint, std::unique_ptr<nic::Route>> ways_;
  matcher::Selection selection_;
  std::map<Seat, Tickets> interests_;
  Seats followers_;
  std::uint64_t revision_ = 0;
  Counter revision_in_force_;
  std::unique_ptr<Trunk> trunk_;
  std::unique_ptr<TrunkPlan> plan_;
  std::unique_ptr<TrunkPlan> earlier_plan_;
};

}  // namespace penstock::dataplane
