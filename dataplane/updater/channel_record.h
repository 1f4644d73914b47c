#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "dataplane/channel/appointment.h"
#include "dataplane/channel/channel.h"
#include "dataplane/channel/format_tray.h"
#include "dataplane/site.h"
#include "dataplane/updater/agenda.h"
#include "dataplane/updater/inlets.h"
#include "dataplane/updater/membership.h"
#include "dataplane/updater/stage_record.h"
#include "dataplane/updater/stream_table.h"
#include "matcher/selection.h"

namespace penstock::dataplane {

class ArchiveRecord;
class TrunkRecord;

/// All that the updater knows and owns of one channel.
class ChannelRecord {
 public:
  /// What a derived channel must know of its sources.
  struct Input {
    schemas::SchemaPtr schema;
    bool misses_downtime = false;
  };

  /// Starts listening. The channel runs once it has a plan, and that is published. The first of the
  /// workers sequences it, and each has a shard.
  static Result<std::unique_ptr<ChannelRecord>> open(const plant::Channel& spec,
                                                     std::vector<unsigned> workers, Site& site,
                                                     Input input);

  ~ChannelRecord();

  /// Whether what is sent while the data plane is down passes it by unnoticed.
  [[nodiscard]] bool misses_downtime() const { return misses_downtime_; }

  [[nodiscard]] const plant::Channel& spec() const { return spec_; }
  void revise(const plant::Channel& spec);
  [[nodiscard]] const schemas::SchemaPtr& schema() const { return schema_; }
  [[nodiscard]] const std::vector<unsigned>& workers() const { return workers_; }
  [[nodiscard]] matcher::Selection& selection() const { return *selection_; }
  StreamTable& streams() { return streams_; }
  [[nodiscard]] const StreamTable& streams() const { return streams_; }
  MirrorMount& mirror() { return channel_->mirror(); }
  /// Null unless the channel has several shards.
  [[nodiscard]] const Relay* relay() const { return channel_->fanout().relay(); }

  Result<std::unique_ptr<Stream>> open_stream(const plant::Subscription& first,
                                              matcher::TargetId target);

  /// Null without a journal.
  [[nodiscard]] ArchiveRecord* archive() const { return archive_.get(); }
  Membership& membership() { return membership_; }

  Agenda& agenda() { return agenda_; }
  /// Null unless the channel is a feed.
  [[nodiscard]] const Appointment* appointment() const { return appointment_; }

  /// Null unless the channel is in a cluster.
  [[nodiscard]] TrunkRecord* trunk() const { return trunk_.get(); }

  /// For the formats that publishers bring, and other appliances.
  [[nodiscard]] const std::vector<FormatTray*>& trays() const { return trays_; }
  /// Takes a sender's format from the next plan on, or says why it cannot.
  Result<> admit(FormatTray::Application application);
  Result<> admit(ndr::FormatPtr format);
  /// All that it takes.
  [[nodiscard]] std::vector<ndr::FormatPtr> formats() const;

  /// Null unless the channel is derived.
  [[nodiscard]] StageRecord* stage() const { return stage_.get(); }
  /// Gives a derived channel's conduit a target here, from the next plan on.
  matcher::TargetId attach(Conduit& conduit);
  void detach(matcher::TargetId target);

  /// Commits the selection. The plan must be taken up, and `retire_plan` called, before the next.
  void make_plan(StreamTable::Outcome streams = {});
  /// Frees all that the latest plan has replaced.
  void retire_plan();

  /// `plans` has one for each worker.
  void assign_to(std::span<WorkerPlan> plans) const;
  /// The other workers' part alone, so that they can finish what a removed channel has left them.
  void assign_taps_to(std::span<WorkerPlan> plans) const;

  [[nodiscard]] plant::ChannelReport report() const;
  [[nodiscard]] plant::StreamReport report(const StreamTable::Record& stream) const;

 private:
  ChannelRecord(plant::Channel spec, std::vector<unsigned> workers, Site& site);

  Result<> start(schemas::SchemaPtr input);
  Result<> open_archive();
  Result<> start_derived(const Channel::Workplace& workplace, schemas::SchemaPtr input);
  Result<> start_native(const Channel::Workplace& workplace);
  Result<> start_feed(const Channel::Workplace& workplace);
  Result<> join_cluster();
  void route_streams(StreamTable::Outcome streams, ChannelPlan& plan);

  plant::Channel spec_;
  std::vector<unsigned> workers_;
  Site& site_;
  bool misses_downtime_ = false;
  schemas::SchemaPtr schema_;
  std::vector<schemas::BindingPtr> senders_;  ///< the formats taken, other than the schema's own
  Counter sender_count_;
  std::size_t port_ = 0;
  Ipv4 host_;
  std::optional<Endpoint> address_;  ///< where a native channel's publishers send
  Inlets inlets_;
  std::unique_ptr<matcher::Selection> selection_;
  std::unique_ptr<ArchiveRecord> archive_;
  std::unique_ptr<Channel> channel_;
  std::unique_ptr<TrunkRecord> trunk_;
  std::vector<FormatTray*> trays_;
  const Appointment* appointment_ = nullptr;
  std::unique_ptr<StageRecord> stage_;
  std::vector<Conduit*> conduits_;
  StreamTable streams_;
  std::vector<Stream*> causal_;
  Membership membership_;
  Agenda agenda_;
  std::unique_ptr<ChannelPlan> plan_;
  std::unique_ptr<ChannelPlan> earlier_plan_;
};

}  // namespace penstock::dataplane
