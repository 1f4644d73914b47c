#include "ctl/daemon/cluster/timeline.h"

#include <fmt/ranges.h>

#include "ctl/daemon/log.h"

namespace penstock::ctl::cluster {

std::string describe_sources(const plant::TrunkReport& trunk, const Topology& topology) {
  std::set<std::string> names;
  for (const plant::Path& each : trunk.sources) {
    names.insert(topology.name_of(each.source) +
                 (each.via != 0 ? " by way of " + topology.name_of(each.via) : ""));
  }
  return fmt::format("{}{}", fmt::join(names, ", "), trunk.has_soft_link ? " by a soft link" : "");
}

void Timeline::look(const AccordPtr& accord, const plant::Report& report,
                    const std::string& fault) {
  if (!accord || !accord->fault.empty()) return;
  if (accord_ && std::exchange(is_in_touch_, fault.empty()) != fault.empty()) {
    add(own_, !fault.empty(),
        fmt::format("{} is {} touch with etcd", self_, fault.empty() ? "in" : "out of"));
  }
  if (accord_ && accord_ != accord) compare(*accord_, *accord);
  if (accord_ || fault.empty()) accord_ = accord;
  for (const plant::ChannelReport& channel : report.channels) {
    if (channel.trunk) look_at(channel, *channel.trunk, accord->topology);
  }
  std::erase_if(supplies_,
                [&](const auto& each) { return !accord->channels.contains(each.first); });
}

void Timeline::compare(const Accord& before, const Accord& after) {
  for (const Member& member : after.topology.members) {
    const std::string& name = member.name;
    const Member* earlier = before.topology.find(name);
    if (before.is_live(name) != after.is_live(name)) {
      add(common_, !after.is_live(name),
          fmt::format("{} is {}", name, after.is_live(name) ? "up" : "down"));
    }
    if (earlier != nullptr && earlier->is_drained != member.is_drained) {
      add(common_, false,
          fmt::format("{} is {}", name, member.is_drained ? "drained" : "back in use"));
    }
  }
  for (const auto& [channel, claim] : after.claims) {
    const Claim* earlier = before.claim_on(channel);
    if (earlier == nullptr || earlier->home == claim.home) continue;
    add(common_, false,
        fmt::format("{} takes over {} from {}", claim.home, channel, earlier->home));
  }
}

void Timeline::look_at(const plant::ChannelReport& channel, const plant::TrunkReport& trunk,
                       const Topology& topology) {
  // A channel that has just started is cut off for a moment, which is no news.
  if (trunk.state == "cut off" && !supplies_.contains(channel.name)) return;
  const Supply now{trunk.state == "leading" ? self_
                   : trunk.state == "fed"   ? describe_sources(trunk, topology)
                                            : "",
                   value_of(channel.counters, "lost")};
  const Supply before = std::exchange(supplies_.try_emplace(channel.name, now).first->second, now);
  if (now.sources != before.sources && now.sources != self_) {
    add(own_, now.sources.empty(),
        now.sources.empty() ? fmt::format("{} is cut off from {}", self_, channel.name)
                            : fmt::format("{} gets {} from {}", self_, channel.name, now.sources));
  }
  if (now.lost > before.lost) {
    add(own_, true,
        fmt::format("{} has a gap of {} events in {}", self_, now.lost - before.lost,
                    channel.name));
  }
}

void Timeline::add(std::deque<Incident>& list, bool is_bad, std::string text) {
  is_bad ? log::warning("cluster: " + text) : log::info("cluster: " + text);
  const std::scoped_lock lock{mutex_};
  if (list.size() == kMaxIncidents) list.pop_front();
  list.push_back({log::timestamp(), std::move(text), is_bad});
}

std::vector<Incident> Timeline::common() const {
  const std::scoped_lock lock{mutex_};
  return {common_.begin(), common_.end()};
}

std::vector<Incident> Timeline::own() const {
  const std::scoped_lock lock{mutex_};
  return {own_.begin(), own_.end()};
}

}  // namespace penstock::ctl::cluster
