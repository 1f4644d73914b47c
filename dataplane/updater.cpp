#include "dataplane/updater.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <new>
#include <unordered_set>

namespace penstock::dataplane {

/// The records as a change would leave them. Those that it doesn't touch are shared.
class Updater::Draft {
 public:
  Draft(Records records, Site& site) : records_{std::move(records)}, site_{site} {}

  Result<Records> make(const plant::Change& change) {
    for (const std::string& name : change.remove_subscriptions) remove_subscription(name);
    for (const std::string& name : change.remove_channels) {
      records_.erase(name);
      edited_.erase(name);
    }
    // Those that name their address go first, so that none finds it given away.
    for (const bool takes_any : {false, true}) {
      for (const plant::Channel& channel : change.add_channels) {
        if (channel.listen.empty() == takes_any) TRY(add_channel(channel));
      }
    }
    TRY(put_subscriptions(change.put_subscriptions));
    for (const auto& [name, record] : edited_) TRY(record->make_plan(site_));
    return std::move(records_);
  }

 private:
  ChannelRecord& edit(const std::string& channel) {
    std::shared_ptr<ChannelRecord>& copy = edited_[channel];
    if (!copy) records_.at(channel) = copy = std::make_shared<ChannelRecord>(*records_.at(channel));
    return *copy;
  }

  void remove_subscription(std::string_view name) {
    for (const auto& [channel, record] : records_) {
      if (record->subscriptions().contains(name)) return edit(channel).remove(name);
    }
  }

  Result<> add_channel(const plant::Channel& channel) {
    if (records_.contains(channel.name)) return fail("channel '{}' already exists", channel.name);
    TRY_ASSIGN(ChannelRecord record, ChannelRecord::open(channel, least_busy_worker(), site_));
    records_[channel.name] = edited_[channel.name] =
        std::make_shared<ChannelRecord>(std::move(record));
    return {};
  }

  Result<> put_subscriptions(std::span<const plant::Subscription> subscriptions) {
    std::vector<Result<std::shared_ptr<const Subscribed>>> compiled(subscriptions.size());
    tbb::parallel_for(std::size_t{0}, subscriptions.size(),
                      [&](std::size_t i) { compiled[i] = compile(subscriptions[i]); });
    for (std::size_t i = 0; i < subscriptions.size(); ++i) {
      const plant::Subscription& subscription = subscriptions[i];
      if (!compiled[i]) {
        return fail("subscription '{}': {}", subscription.name, compiled[i].error().message);
      }
      remove_subscription(subscription.name);
      edit(subscription.channel).add(std::move(*compiled[i]));
    }
    return {};
  }

  [[nodiscard]] Result<std::shared_ptr<const Subscribed>> compile(
      const plant::Subscription& subscription) const {
    const auto record = records_.find(subscription.channel);
    if (record == records_.end()) return fail("there is no channel '{}'", subscription.channel);
    return record->second->compile(subscription);
  }

  [[nodiscard]] unsigned least_busy_worker() const {
    std::vector<std::size_t> channels(site_.workers.size());
    for (const auto& [name, record] : records_) ++channels[record->worker()];
    return static_cast<unsigned>(std::ranges::min_element(channels) - channels.begin());
  }

  Records records_;
  std::map<std::string, std::shared_ptr<ChannelRecord>> edited_;
  Site& site_;
};

Result<> Updater::apply(const plant::Change& change) {
  Records records;
  try {
    TRY_ASSIGN(records, Draft{records_, site_}.make(change));
  } catch (const std::bad_alloc&) {
    return fail("the data plane has no memory left for this change");
  }
  publish(std::move(records));
  return {};
}

void Updater::judge_formats() {
  std::vector<std::string> applicants;
  for (const auto& [name, record] : records_) {
    if (record->tray() != nullptr && record->tray()->application()) applicants.push_back(name);
  }
  for (const std::string& name : applicants) {
    FormatTray& tray = *records_.at(name)->tray();
    if (const Result<> verdict = admit(name, *tray.application())) {
      tray.accept();
    } else {
      tray.refuse(verdict.error().message);
    }
  }
}

Result<> Updater::admit(const std::string& channel, FormatTray::Application application) {
  Records records;
  try {
    TRY_ASSIGN(schemas::BindingPtr sender, records_.at(channel)->judge(application));
    const auto edited = std::make_shared<ChannelRecord>(*records_.at(channel));
    edited->admit(std::move(sender));
    TRY(edited->make_plan(site_));
    records = records_;
    records.at(channel) = edited;
  } catch (const std::bad_alloc&) {
    return fail("the data plane has no memory left for this layout");
  }
  publish(std::move(records));
  return {};
}

void Updater::publish(Records records) {
  std::vector<WorkerPlan> plans(site_.workers.size());
  for (const auto& [name, record] : records) record->assign_to(plans[record->worker()]);
  for (std::size_t worker = 0; worker < plans.size(); ++worker) {
    std::ranges::sort(plans[worker].inlets, {}, &WorkerPlan::Inlet::address);
    site_.workers[worker]->publish(plans[worker]);
  }
  site_.rcu.await_whole_polls(nudge_);
  plans_ = std::move(plans);
  records_ = std::move(records);
}

Result<> Updater::reconcile(const plant::Plant& plant) {
  // Channels go first, in a change of their own, as others may be about to take their addresses.
  plant::Change removals;
  for (const auto& [name, record] : records_) {
    if (std::ranges::find(plant.channels, record->spec()) == plant.channels.end()) {
      removals.remove_channels.push_back(name);
    }
  }
  if (!removals.remove_channels.empty()) TRY(apply(removals));

  plant::Change change;
  for (const plant::Channel& channel : plant.channels) {
    if (!records_.contains(channel.name)) change.add_channels.push_back(channel);
  }
  const auto is_running = [&](const plant::Subscription& wanted) {
    const auto record = records_.find(wanted.channel);
    if (record == records_.end()) return false;
    const auto found = record->second->subscriptions().find(wanted.name);
    return found != record->second->subscriptions().end() && found->second->spec == wanted;
  };
  std::unordered_set<std::string_view> wanted;
  for (const plant::Subscription& subscription : plant.subscriptions) {
    wanted.insert(subscription.name);
    if (!is_running(subscription)) change.put_subscriptions.push_back(subscription);
  }
  for (const auto& [channel, record] : records_) {
    for (const auto& [name, subscribed] : record->subscriptions()) {
      if (!wanted.contains(name)) change.remove_subscriptions.emplace_back(name);
    }
  }
  return apply(change);
}

plant::Report Updater::report() {
  plant::Report report;
  for (const auto& [name, record] : records_) record->report(report);
  for (std::size_t port = 0; port < site_.config.ports.size(); ++port) {
    report.ports.push_back({site_.config.ports[port].name, site_.network->port(port).readings()});
  }
  for (std::size_t worker = 0; worker < site_.workers.size(); ++worker) {
    report.workers.push_back({std::to_string(worker), site_.workers[worker]->readings()});
  }
  return report;
}

}  // namespace penstock::dataplane
