#include "ctl/daemon/plans/placing.h"

#include <algorithm>

#include "ctl/daemon/inventory/leases.h"

namespace penstock::ctl {
namespace {

std::set<std::string> channels_touched_by(const plant::Change& change, const Inventory& inventory) {
  std::set<std::string> channels;
  for (const plant::Subscription& each : change.put_subscriptions) {
    if (!is_lease(each.name)) channels.insert(each.channel);
  }
  for (const std::string& name : change.remove_subscriptions) {
    if (!is_lease(name)) channels.insert(inventory.subscriptions().at(name).channel);
  }
  for (const std::string& name : change.remove_channels) channels.erase(name);
  return channels;
}

}  // namespace

Result<> place(plant::Change& change, std::optional<plant::Place> at, const Inventory& inventory,
               const std::function<plant::Report()>& look) {
  const std::set<std::string> channels = channels_touched_by(change, inventory);
  const auto has_twin = [&](const std::string& name) {
    const auto found = inventory.channels().find(name);  // or else the change adds it
    return found != inventory.channels().end() && found->second.twin.has_value();
  };
  if (!at && std::ranges::none_of(channels, has_twin)) return {};
  const plant::Report running = look();
  if (!at) {
    for (const plant::ChannelReport& feed : running.channels) {
      if (!channels.contains(feed.name) || feed.twin.empty() || feed.twin == "out" ||
          !feed.is_in_session()) {
        continue;
      }
      const bool leaves_channels = change.add_channels.empty() && change.remove_channels.empty() &&
                                   change.revise_channels.empty();
      if (channels.size() == 1 && leaves_channels &&
          value_of(feed.counters, "booked_changes") != 0) {
        change.only_cancels_from = feed.next_sequence;
        return {};
      }
      return fail(
          "channel '{}' has a twin, and its feed is running; give both the change with the same "
          "--at-seq, beyond event {}",
          feed.name, feed.next_sequence);
    }
    return {};
  }

  if (channels.size() != 1) {
    return fail("--at-seq is a place in one feed, and this change is for {} channels",
                channels.size());
  }
  at->channel = *channels.begin();
  if (const plant::Channel& channel = inventory.channels().at(at->channel);
      channel.derived || channel.takes_publishers()) {
    return fail("--at-seq is a place in a feed, and channel '{}' is {}", at->channel,
                channel.derived ? "derived" : "native");
  }
  const auto feed = std::ranges::find(running.channels, at->channel, &plant::ChannelReport::name);
  if (feed == running.channels.end()) return fail("channel '{}' is not running", at->channel);
  if (feed->is_in_session() && at->session.empty()) at->session = feed->session;
  at->has_begun = feed->is_in_session() && at->session == feed->session;
  change.at = std::move(at);
  return {};
}

}  // namespace penstock::ctl
