#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "dataplane/channel_record.h"
#include "plant/service.h"

namespace penstock::dataplane {

/// Turns changes into plans, away from the workers, and publishes them without pausing any.
/// Used by one thread at a time. Workers must have stopped before it is destroyed.
class Updater final : public plant::Service {
 public:
  /// `nudge` is called while it waits for the workers, and must get each to poll.
  Updater(Site& site, std::function<void()> nudge) : site_{site}, nudge_{std::move(nudge)} {}

  Result<> apply(const plant::Change& change) override;
  Result<> reconcile(const plant::Plant& plant) override;
  plant::Report report() override;

  /// Judges the formats that publishers have brought to the workers. Call it often.
  void judge_formats();

  /// Has the workers pass on all that waits, and end every session.
  void remove_all() { publish({}); }

 private:
  using Records = std::map<std::string, std::shared_ptr<const ChannelRecord>, std::less<>>;
  class Draft;

  Result<> admit(const std::string& channel, FormatTray::Application application);
  void publish(Records records);

  Site& site_;
  std::function<void()> nudge_;
  Records records_;
  std::vector<WorkerPlan> plans_;
};

}  // namespace penstock::dataplane
