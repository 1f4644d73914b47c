#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "dataplane/graph/derived_channel.h"
#include "dataplane/plan.h"
#include "dataplane/updater/edition.h"
#include "matcher/selection.h"

namespace penstock::dataplane {

class ChannelRecord;

/// A derived channel's subscription to one source.
struct Inflow {
  ChannelRecord* source = nullptr;  ///< null once it has ended there
  std::string source_name;
  std::string filter;
  std::size_t capacity = 0;
  std::unique_ptr<Conduit> conduit;
  std::optional<matcher::TargetId> target;
  std::optional<matcher::Selection::Ticket> ticket;
};

/// All that the updater knows and owns of a derived channel's stage.
class StageRecord {
 public:
  /// How the stage runs.
  struct Setup {
    std::shared_ptr<Edition> edition;  ///< null without code
    std::vector<std::shared_ptr<Inflow>> inflows;
    unsigned worker = 0;
    bool is_merge = false;
    bool is_paused = false;
    bool is_at_consumers = false;

    friend bool operator==(const Setup&, const Setup&) = default;
  };

  /// It starts with nothing to do, on the worker that has the channel's streams.
  StageRecord(DerivedChannel& channel, schemas::SchemaPtr input, unsigned worker)
      : channel_{channel}, input_{std::move(input)}, home_{worker}, setup_{.worker = worker} {}

  [[nodiscard]] const schemas::SchemaPtr& input() const { return input_; }
  [[nodiscard]] const Setup& setup() const { return setup_; }
  [[nodiscard]] Conduit::Turns* turns() { return &turns_; }
  [[nodiscard]] Pipe& results() const { return channel_.stage().results(); }
  [[nodiscard]] std::size_t finishing() const { return finishing_.size(); }
  [[nodiscard]] std::vector<Pipe*> queues() const;
  [[nodiscard]] std::uint64_t queued_events() const;

  /// Has the code take a source's format, from the next plan on. False if it has been offered
  /// before. Events of one that it cannot take become gaps.
  bool admit(const ndr::FormatPtr& format);
  /// Compiles other code for all those formats.
  [[nodiscard]] Result<> prepare(Edition& edition) const;
  /// All that consumers may be sent, or may still ask about.
  [[nodiscard]] const std::vector<ndr::FormatPtr>& consumer_formats() const {
    return consumer_formats_;
  }
  void offer_to_consumers(Edition& edition);

  /// Keeps the stage from every worker until the next `switch_to`.
  void suspend() { is_suspended_ = true; }
  /// The inflows that it loses must have ended, and are emptied first.
  void switch_to(Setup next);
  [[nodiscard]] bool has_emptied_an_inflow() const;
  void drop_emptied_inflows();
  /// Once no source writes to it: waits until its queues are empty, or else has its streams told.
  void wind_up(Instant deadline, const std::function<void()>& nudge);

  // As `ChannelRecord`'s.
  void make_plan();
  void retire_plan() { retired_ = {}; }
  void assign_to(std::span<WorkerPlan> plans) const;
  void report(plant::ChannelReport& report) const;

 private:
  [[nodiscard]] bool is_idle() const { return setup_.inflows.empty() && finishing_.empty(); }
  [[nodiscard]] bool is_emptied(const Inflow& inflow) const;

  DerivedChannel& channel_;
  schemas::SchemaPtr input_;
  unsigned home_;
  std::map<FormatId, schemas::BindingPtr> senders_;  ///< null for one that was not taken
  std::vector<ndr::FormatPtr> consumer_formats_;
  Conduit::Turns turns_{0};

  Setup setup_;
  std::vector<std::shared_ptr<Inflow>> finishing_;
  bool is_suspended_ = false;
  std::map<std::string, std::uint64_t> earlier_events_;  ///< of inflows that are gone, by source
  std::uint64_t earlier_overflows_ = 0;

  std::unique_ptr<StagePlan> plan_;
  Patch retired_;  ///< only keeps what the worker may still be using
};

}  // namespace penstock::dataplane
