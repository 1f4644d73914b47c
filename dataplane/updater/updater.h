#pragma once

#include <functional>
#include <span>
#include <vector>

#include "dataplane/capture/captures.h"
#include "dataplane/updater/draft.h"
#include "plant/link/service.h"

namespace penstock::dataplane {

class Archive;

/// Turns changes into plans, away from the workers, and publishes them without pausing any.
/// One thread at a time may change things, and any may `inspect` or `capture`. Workers must have
/// stopped before it is destroyed.
class Updater final : public plant::Service, private Rewiring::Publisher {
 public:
  /// `nudge` is called while it waits for the workers, and must get each to poll.
  Updater(Site& site, std::function<void()> nudge) : site_{site}, nudge_{std::move(nudge)} {}

  Result<> apply(const plant::Change& change) override;
  Result<> reconcile(const plant::Plant& plant) override;
  plant::Report inspect(const plant::Inquiry& inquiry) override;
  Result<std::string> capture(const plant::CaptureOrder& order) override {
    return captures_.obey(order, Clock::now());
  }

  /// Makes the booked changes that feeds have reached, judges the formats that publishers have
  /// brought to the workers, publishes the regular expressions that have been merged, and frees
  /// what relinks and captures have left. Call it often.
  void do_chores();
  [[nodiscard]] bool has_bookings() const;

  /// For an owner that steps journals itself. Null if the channel has none.
  Archive* archive_of(std::string_view channel);
  /// Has the workers pass on all that waits, and end every session.
  void remove_all();

 private:
  /// Publishes the draft if `prepare` succeeds.
  Result<> make(absl::FunctionRef<Result<>(Draft&)> prepare);
  Result<> book(const plant::Change& change, const plant::Place& place);
  void keep_appointments(ChannelRecord& channel);
  [[nodiscard]] bool is_running(const plant::Subscription& subscription) const;
  [[nodiscard]] bool is_in_force(const plant::Change& change) const;
  void judge_format(ChannelRecord& channel, FormatTray& tray);
  void replan(ChannelRecord& channel) { replan(std::set{&channel}); }
  void replan(const std::set<ChannelRecord*>& channels) override;
  void begin_epoch() override;
  void nudge() override { nudge_(); }
  void drop_emptied_inflows(ChannelRecord& channel);
  [[nodiscard]] plant::Change removal_of_strangers(const plant::Plant& plant) const;
  void publish(const Draft::News& news);
  void close_in_turn(std::vector<ChannelRecord*> lingering);
  void publish_plans(std::span<const std::unique_ptr<ChannelRecord>> finishing,
                     std::span<ChannelRecord* const> lingering = {});
  void await_shards(const ChannelRecord& channel) const;

  Site& site_;
  std::function<void()> nudge_;
  Ledger ledger_;
  Captures captures_{site_, ledger_};
  std::vector<WorkerPlan> plans_;
};

}  // namespace penstock::dataplane
