#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "dataplane/updater/ledger.h"
#include "dataplane/updater/rewiring.h"

namespace penstock::dataplane {

/// One change on its way into the ledger. All that can refuse it comes first, and can be undone.
class Draft {
 public:
  /// What the workers must be told.
  struct News {
    std::vector<ChannelRecord*> replanned;
    std::vector<std::unique_ptr<ChannelRecord>> removed;
  };

  /// `nudge` gives the workers a moment.
  Draft(Ledger& ledger, Site& site, const std::function<void()>& nudge)
      : ledger_{ledger},
        site_{site},
        nudge_{nudge},
        rewiring_{ledger.epoch + 1, static_cast<unsigned>(site.workers.size())} {}

  // In this order. The change must outlive the draft.
  void remove_subscription(Ledger::Name name);
  Result<> prepare(const plant::Change& change);
  /// Gives the channel a plan even if nothing else in the change does.
  void touch(ChannelRecord& channel) { edits_[&channel]; }

  // And then one of these. Even a refused change leaves a plan, which changes no stream.
  News commit();
  News abandon();

  /// To be finished once the news of a commit has been published.
  Rewiring& rewiring() { return rewiring_; }
  /// The channels as the draft will leave them.
  [[nodiscard]] Result<GraphView> graph() const;

 private:
  struct Edit {
    std::vector<matcher::Selection::Ticket> leaving;
    std::vector<Ledger::Name> leaving_names;
    std::map<Endpoint, std::optional<journal::Position>> catch_ups;  ///< by stream, with any rewind
    // One of each for a subscription that comes.
    std::vector<const plant::Subscription*> coming;
    std::vector<matcher::Selection::Ticket> tickets;
  };

  [[nodiscard]] ChannelRecord* find_channel(std::string_view name) const;
  Result<> add_channel(const plant::Channel& channel);
  Result<> revise_channel(const plant::Channel& channel);
  [[nodiscard]] std::vector<unsigned> workers_for(const plant::Channel& channel) const;
  [[nodiscard]] std::vector<unsigned> least_busy_workers(std::size_t count) const;
  Result<> sort_by_channel(std::span<const plant::Subscription> subscriptions);
  static Result<> add_subscriptions(ChannelRecord& channel, Edit& edit);
  Result<> plan_catch_ups(ChannelRecord& channel, Edit& edit) const;
  void tell_archive(ChannelRecord& channel, const Edit& edit) const;
  void enter_subscriptions();

  Ledger& ledger_;
  Site& site_;
  const std::function<void()>& nudge_;
  std::map<std::string, journal::Position> rewinds_;
  bool are_lapsed_ = false;
  absl::flat_hash_set<Ledger::Name> leaving_;
  std::set<ChannelRecord*> removed_;
  Ledger::Channels added_;
  std::map<ChannelRecord*, const plant::Channel*> revised_;
  std::deque<plant::Channel> specs_;  ///< as they run here
  std::vector<std::pair<ChannelRecord*, const plant::Interests*>> interests_;
  std::map<ChannelRecord*, Edit> edits_;
  Rewiring rewiring_;
};

}  // namespace penstock::dataplane
