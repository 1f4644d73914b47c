#include "ctl/daemon/state/lookout.h"

namespace penstock::ctl {
namespace {

/// Empty if the stream has gone since the report.
std::string subscriptions_of(const plant::StreamReport& stream, const Inventory& inventory) {
  const Inventory::Streams& streams = inventory.streams_of(stream.channel);
  const auto found = streams.find(stream.to);
  if (found == streams.end()) return {};
  const std::set<std::string>& names = found->second;
  return fmt::format(" ('{}'{})", *names.begin(),
                     names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "");
}

}  // namespace

bool Lookout::Trouble::is_news(std::uint64_t count, Instant now) {
  if (count < told) *this = {};  // the data plane has restarted
  if (count == told || now < told_at + kRepeatAfter) return false;
  *this = {count, now};
  return true;
}

void Lookout::look_at(const plant::ChannelReport& channel, Feed& known, Instant now,
                      std::vector<News>& news) {
  const auto tell = [&](bool is_bad, std::string_view what) {
    news.push_back({is_bad, fmt::format("channel '{}' {}", channel.name, what)});
  };
  const std::string state = std::exchange(known.state, channel.state);
  if (state != "stale" && channel.state == "stale") tell(true, "is stale: its feed has stopped");
  if (state == "stale" && channel.state == "live") tell(false, "is live again");
  if (const std::uint64_t lost = value_of(channel.counters, "lost");
      known.lost.is_news(lost, now)) {
    tell(true, fmt::format("has lost {} events in all", lost));
  }
  if (const std::uint64_t faults = value_of(channel.counters, "faults");
      !channel.code_fault.empty() && known.faults.is_news(faults, now)) {
    tell(true, fmt::format("has dropped {} events in all for faults of its code, the latest at {}",
                           faults, channel.code_fault));
  }
  if (channel.journal && std::exchange(known.journal_fault, channel.journal->fault).empty() !=
                             channel.journal->fault.empty()) {
    const std::string& fault = channel.journal->fault;
    tell(!fault.empty(),
         fault.empty() ? "writes its journal again" : "cannot write its journal: " + fault);
  }
  if (const std::uint64_t missed = value_of(channel.counters, "journal_missed");
      known.unjournaled.is_news(missed, now)) {
    tell(true,
         fmt::format("has left {} events in all out of its journal, as the disk did not keep up",
                     missed));
  }
  if (const std::uint64_t damaged = value_of(channel.counters, "journal_damaged");
      known.damaged.is_news(damaged, now)) {
    tell(true, fmt::format("has a damaged journal, which lacks at least {} events", damaged));
  }
  if (std::exchange(known.twin, channel.twin) == channel.twin) return;
  if (channel.twin == "paired") tell(false, "is paired with its twin");
  if (channel.twin == "alone") tell(true, "is without its twin");
  if (channel.twin == "out") {
    tell(true, "sends nothing, and leaves that to its twin: " + channel.twin_fault);
  }
}

std::vector<Lookout::News> Lookout::look_at(const plant::Report& report, const Inventory& inventory,
                                            Instant now) {
  std::vector<News> news;
  auto channels = std::exchange(channels_, {});
  for (const plant::ChannelReport& channel : report.channels) {
    look_at(channel, channels_[channel.name] = channels[channel.name], now, news);
  }
  for (const plant::PartReport& port : report.ports) {
    const bool is_down = port.has_lost_link();
    const auto [was_down, old_losses] =
        std::exchange(links_[port.name], {is_down, value_of(port.counters, "link_losses")});
    const bool has_fallen = links_[port.name].losses > old_losses;
    if (has_fallen) news.push_back({true, fmt::format("port '{}' has lost its link", port.name)});
    if (!is_down && (was_down || has_fallen)) {
      news.push_back({false, fmt::format("port '{}' has its link again", port.name)});
    }
  }
  auto streams = std::exchange(streams_, {});
  for (const plant::StreamReport& stream : report.streams) {
    Trouble& lapses = streams_[{stream.channel, stream.to}] = streams[{stream.channel, stream.to}];
    if (!lapses.is_news(value_of(stream.counters, "lapses"), now)) continue;
    news.push_back({true, fmt::format("the stream from '{}' to {}{} is slow: {}", stream.channel,
                                      to_string(stream.to), subscriptions_of(stream, inventory),
                                      stream.slow)});
  }
  return news;
}

}  // namespace penstock::ctl
