#include "ctl/daemon/watching/troubles.h"

#include <algorithm>
#include <array>

#include "ctl/daemon/watching/rise.h"
#include "ctl/daemon/watching/traffic.h"

namespace penstock::ctl {
namespace {

/// A counter that should stay at zero.
struct Sign {
  std::string_view counter;
  std::string_view what;
  Trouble::Kind kind = Trouble::Kind::kGap;
};

constexpr std::array kChannelSigns{
    Sign{"lost", "events never reached the channel"},
    Sign{"malformed", "events or packets were malformed"},
    Sign{"overruns", "a worker was too far behind to be given events"},
    Sign{"journal_missed", "events are missing from the journal, as its disk did not keep up"},
    Sign{"journal_damaged", "events are missing from the journal, which is damaged"},
    Sign{"journal_lost_receipts", "receipts found no room, so why and old repairs may fail",
         Trouble::Kind::kWarning},
    Sign{"faults", "its code faulted, and dropped events"},
    Sign{"unremembered", "keys, orders or windows found no room", Trouble::Kind::kWarning},
    Sign{"failed_changes", "booked changes were refused", Trouble::Kind::kWarning},
    Sign{"link_strays", "packets to its links were not signed by the cluster",
         Trouble::Kind::kWarning},
    Sign{"line_a_missed", "the A line left events out", Trouble::Kind::kWarning},
    Sign{"line_b_missed", "the B line left events out", Trouble::Kind::kWarning},
};

constexpr std::array kPortSigns{
    Sign{"link_losses", "its link went down", Trouble::Kind::kWarning},
    Sign{"rx_device_errors", "the NIC took in damaged frames"},
    Sign{"tx_device_errors", "the NIC failed to send frames"},
    Sign{"rx_missed", "the kernel or the NIC dropped incoming packets"},
    Sign{"rx_dropped_worker_busy", "incoming packets found their worker's ring full"},
    Sign{"rx_dropped_too_long", "incoming packets exceeded the MTU"},
    Sign{"rx_dropped_checksum", "incoming packets had a wrong checksum"},
    Sign{"rx_dropped_fragment", "incoming packets were IP fragments"},
    Sign{"tx_dropped_queue_full", "outgoing packets found the device's queue full"},
    Sign{"tx_dropped_unreachable", "outgoing packets had no route, or no answer to ARP"},
    Sign{"tx_dropped_too_long", "outgoing packets exceeded the MTU"},
    Sign{"tx_dropped_error", "the kernel refused outgoing packets"},
};

constexpr std::array kStreamSigns{
    Sign{"dropped", "events were dropped from its queue"},
    Sign{"no_buffer", "events found the worker's buffers used up"},
    Sign{"oversize", "events were too large for the port's MTU"},
    Sign{"unfollowed", "orders were withheld, as the order table was full"},
};

std::vector<std::string> bad_states_of(const plant::ChannelReport& channel) {
  std::vector<std::string> states;
  if (channel.state == "stale") states.emplace_back("stale: its feed has stopped");
  if (channel.journal && !channel.journal->fault.empty())
    states.push_back("its journal fails: " + channel.journal->fault);
  if (channel.trunk && channel.trunk->state == "cut off")
    states.emplace_back("cut off from its home");
  if (channel.twin == "alone") states.emplace_back("without its twin");
  if (channel.twin == "out") states.push_back("leaves sending to its twin: " + channel.twin_fault);
  return states;
}

/// With one line, what that line missed and never made up for is already told as `lost`.
bool is_told_otherwise(const Sign& sign, const plant::ChannelReport& channel) {
  return sign.counter == "line_a_missed" &&
         value_of(channel.counters, sign.counter) == value_of(channel.counters, "lost");
}

}  // namespace

std::uint64_t Troubles::take(const plant::Report& report, Instant now) {
  if (report.workers.empty()) return 0;
  if (age_of(report) < age_) {  // another data plane, whose counters began at zero
    of_channels_and_ports_.clear();
    streams_.clear();
  }
  age_ = age_of(report);
  // Of what is there at the first look, all that is known is that it came after the start.
  const Instant news_at = round_ == 0 ? now - age_ : now;
  take_channels_and_ports(report, now, news_at);
  std::uint64_t lost = 0;
  for (const plant::StreamReport& stream : report.streams) lost += take_stream(stream, news_at);
  turn_page(report);
  return lost;
}

void Troubles::take_channels_and_ports(const plant::Report& report, Instant now, Instant news_at) {
  const auto before = std::exchange(of_channels_and_ports_, {});
  const auto check = [&](const Sign& sign, const Readings& counters, const std::string& channel,
                         const std::string& port) {
    const std::uint64_t count = value_of(counters, sign.counter);
    if (count == 0) return;
    const Key key{channel, port, sign.counter};
    const auto known = before.find(key);
    const bool is_old = known != before.end() && known->second.count == count;
    of_channels_and_ports_[key] = {.kind = sign.kind,
                                   .channel = channel,
                                   .port = port,
                                   .counter = sign.counter,
                                   .what = std::string{sign.what},
                                   .count = count,
                                   .latest = is_old ? known->second.latest : news_at};
  };

  auto totals = std::exchange(totals_, {});
  for (const plant::ChannelReport& channel : report.channels) {
    totals_[channel.name] = totals[channel.name];
    for (const Sign& sign : kChannelSigns) {
      if (!is_told_otherwise(sign, channel)) check(sign, channel.counters, channel.name, "");
    }
    for (const std::string& state : bad_states_of(channel)) {
      of_channels_and_ports_[{channel.name, "", state}] = {
          .kind = Trouble::Kind::kWarning, .channel = channel.name, .what = state, .latest = now};
    }
  }
  for (const plant::PartReport& port : report.ports) {
    for (const Sign& sign : kPortSigns) check(sign, port.counters, "", port.name);
    if (port.has_lost_link()) {
      of_channels_and_ports_[{"", port.name, "link_up"}] = {.kind = Trouble::Kind::kOutage,
                                                            .port = port.name,
                                                            .what = "its link is down",
                                                            .latest = now};
    }
  }
}

std::uint64_t Troubles::take_stream(const plant::StreamReport& stream, Instant news_at) {
  Stream& known = streams_[{stream.channel, stream.to}];
  Trouble& trouble = known.trouble;
  const auto blame = [&](const Sign& sign) {
    trouble.kind = sign.kind;
    trouble.counter = sign.counter;
    trouble.what = sign.what;
  };
  const Sign slowness{"lapses", stream.slow, Trouble::Kind::kSlow};
  const std::uint64_t lapses = value_of(stream.counters, "lapses");
  const std::uint64_t new_lapses = rise_of(std::exchange(known.lapses, lapses), lapses);
  if (new_lapses != 0 || !trouble.to) blame(slowness);

  std::uint64_t newly_lost = 0;
  trouble.count = 0;
  static_assert(kStreamSigns.size() == std::tuple_size_v<decltype(known.losses)>);
  for (std::size_t i = 0; i < kStreamSigns.size(); ++i) {
    const Sign& sign = kStreamSigns.at(i);
    const std::uint64_t count = value_of(stream.counters, sign.counter);
    const std::uint64_t rise = rise_of(std::exchange(known.losses.at(i), count), count);
    trouble.count += count;
    newly_lost += rise;
    if (rise != 0) blame(sign.counter == "dropped" && !stream.slow.empty() ? slowness : sign);
  }
  totals_[stream.channel].lost += newly_lost;
  totals_[stream.channel].lapses += new_lapses;
  trouble.channel = stream.channel;
  trouble.to = stream.to;
  if (newly_lost + new_lapses != 0) trouble.latest = news_at;
  known.round = round_;
  return newly_lost;
}

void Troubles::turn_page(const plant::Report& report) {
  if (report.streams.size() == kStreamsInReport) {
    inquiry_.after_channel = report.streams.back().channel;
    inquiry_.after_to = report.streams.back().to;
    return;
  }
  inquiry_.after_channel.clear();
  inquiry_.after_to.reset();
  std::erase_if(streams_, [&](const auto& each) { return each.second.round != round_; });
  ++round_;
}

Troubles::Listing Troubles::list(std::size_t most, Instant now) const {
  std::vector<const Trouble*> all;
  all.reserve(of_channels_and_ports_.size() + streams_.size());
  for (const auto& [key, trouble] : of_channels_and_ports_) all.push_back(&trouble);
  for (const auto& [key, stream] : streams_) all.push_back(&stream.trouble);
  // Stable, so that rows keep their places from one second to the next.
  std::ranges::stable_sort(all, {}, [&](const Trouble* trouble) {
    return std::pair{!is_active(*trouble, now), trouble->kind};
  });
  Listing listing{.more = all.size() - std::min(most, all.size())};
  all.resize(all.size() - listing.more);
  listing.first.reserve(all.size());
  for (const Trouble* trouble : all) listing.first.push_back(*trouble);
  return listing;
}

std::map<std::string, Troubles::StreamTotals> Troubles::stream_totals(Instant now) const {
  std::map<std::string, StreamTotals> totals = totals_;
  for (const auto& [key, stream] : streams_) {
    if (is_active(stream.trouble, now)) ++totals[key.first].active;
  }
  return totals;
}

}  // namespace penstock::ctl
