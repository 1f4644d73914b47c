#include "ctl/daemon/watching/metrics.h"

#include <algorithm>
#include <array>

#include "ctl/daemon/cluster/cluster.h"
#include "ctl/daemon/inventory/leases.h"
#include "ctl/daemon/watching/exposition.h"
#include "ctl/daemon/watching/watch.h"
#include "plant/worker_times.h"

namespace penstock::ctl {
namespace {

/// A metric that is one of the data plane's counters as it stands.
struct Metric {
  std::string_view name;
  std::string_view counter;
  std::string_view help;
};

// clang-format off
constexpr std::array kChannelMetrics{
    Metric{"channel_events_total", "events", "Events sequenced and matched."},
    Metric{"channel_deliveries_total", "deliveries", "Pairs of an event and a stream that it matched."},
    Metric{"channel_packets_total", "packets", "Datagrams that came for the channel."},
    Metric{"channel_lost_events_total", "lost", "Events that never reached the channel."},
    Metric{"channel_recovered_events_total", "recovered", "Events that had to be fetched again."},
    Metric{"channel_duplicate_events_total", "duplicates", "Events seen before, or too late."},
    Metric{"channel_malformed_total", "malformed", "Malformed events and packets."},
    Metric{"channel_overrun_events_total", "overruns", "Events that a worker was too far behind to be given."},
    Metric{"channel_unremembered_events_total", "unremembered", "Events whose key, order or window found no room."},
    Metric{"channel_code_faults_total", "faults", "Events dropped for a fault of the channel's code."},
    Metric{"channel_failed_changes_total", "failed_changes", "Booked changes that were refused when their event came."},
    Metric{"channel_capped_requests_total", "capped_requests", "Requests for repairs that were turned away."},
    Metric{"channel_queued_events", "queued", "Events that wait for a derived channel."},
    Metric{"journal_bytes", "journal_size", "What a channel's journal takes of the disk."},
    Metric{"journal_written_bytes_total", "journal_written", "Bytes of events written to it."},
    Metric{"journal_missed_events_total", "journal_missed", "Events that it lacks, as the disk did not keep up."},
    Metric{"journal_damaged_events_total", "journal_damaged", "Events found damaged in it, at start or since."},
    Metric{"journal_failures_total", "journal_failures", "Tries to write it that failed."},
    Metric{"channel_catching_up_streams", "catching_up", "Streams that are being sent from the journal."},
    Metric{"channel_publishers", "publishers", "Open sessions of publishers."},
    Metric{"channel_cut_off",                   "cut_off",          "1 while no appliance of the cluster brings the channel here."},
    Metric{"channel_hops",                      "hops",             "Links between the channel's home and here."},
    Metric{"channel_reroutes_total",            "reroutes",         "Times that it has turned to an appliance for the channel."},
    Metric{"link_sent_events_total",            "link_events",      "Events sent to other appliances."},
    Metric{"link_sent_bytes_total",             "link_bytes",       "The bytes of the packets that had them."},
    Metric{"link_requests_total",               "link_requests",    "Times that it has asked another appliance to send again."},
    Metric{"link_stray_packets_total",          "link_strays",      "Packets to its links that the cluster had not signed."},
};

constexpr std::array kLineMetrics{
    Metric{"line_packets_total", "packets", "Well-formed datagrams on a feed's line."},
    Metric{"line_missed_events_total", "missed", "Events that a line left out, even if they came otherwise."},
    Metric{"line_first_events_total", "wins", "Events that a line was the first to bring."},
};

constexpr std::array kPortMetrics{
    Metric{"port_received_packets_total", "rx_packets", "Packets that the port took in."},
    Metric{"port_sent_packets_total", "tx_sent", "Packets that the port sent."},
    Metric{"port_link_up", "link_up", "0 while the port's link is down."},
    Metric{"port_link_losses_total", "link_losses", "How often its link went down."},
};

constexpr std::array kWorkerMetrics{
    Metric{"worker_packets_total", "packets", "Packets that the worker took."},
    Metric{"worker_bursts_total", "bursts", "Bursts in which it took them."},
};
// clang-format on

constexpr std::array kChannelStates{"waiting", "live", "stale", "ended", "idle", "paused"};
constexpr std::array kTwinStates{"waiting", "joining", "paired", "alone", "out"};

const Reading* find_reading(const Readings& readings, std::string_view name) {
  const auto found = std::ranges::find(readings, name, &Reading::name);
  return found == readings.end() ? nullptr : &*found;
}

/// A part that lacks a counter has no sample of it.
template <typename Part>
void expose_counters(Exposition& out, std::span<const Metric> metrics, std::string_view label,
                     const std::vector<Part>& parts) {
  for (const Metric& metric : metrics) {
    out.begin(metric.name, metric.help);
    for (const Part& part : parts) {
      const Reading* reading = find_reading(part.counters, metric.counter);
      if (reading != nullptr) out.add({{label, part.name}}, reading->value);
    }
  }
}

void expose_appliance(Exposition& out, const Health& health, const Deployment::View& view) {
  const auto expose = [&](std::string_view name, std::string_view help, std::size_t value) {
    out.begin(name, help);
    out.add({}, value);
  };
  out.begin("build_info", "Always 1.");
  out.add({{"version", PENSTOCK_VERSION}}, 1);
  expose("ready", "1 if the data plane and all its workers run.",
         health.state == Health::State::kRunning ? 1 : 0);
  expose("dataplane_restarts_total", "Restarts of the data plane.", health.restarts);
  expose("faults", "Stored channels and streams that are not running.",
         view.faults.channels.size() + view.faults.streams.size());
  const std::size_t leases = count_leases(view.inventory);
  expose("subscriptions", "Stored subscriptions.", view.inventory.subscriptions().size() - leases);
  expose("leases", "Subscriptions that end with their clients.", leases);
  out.begin("channel_streams", "Destinations that the channel sends to.");
  for (const auto& [name, channel] : view.inventory.channels()) {
    out.add({{"channel", name}}, view.inventory.streams_of(name).size());
  }
}

void expose_states(Exposition& out, const std::vector<plant::ChannelReport>& channels) {
  out.begin("channel_state", "1 for the state that the channel is in.");
  for (const plant::ChannelReport& channel : channels) {
    for (const char* state : kChannelStates) {
      out.add({{"channel", channel.name}, {"state", state}}, channel.state == state ? 1 : 0);
    }
  }
  out.begin("channel_twin_state", "1 for the state that a channel with a twin is in.");
  for (const plant::ChannelReport& channel : channels) {
    if (channel.twin.empty()) continue;
    for (const char* state : kTwinStates) {
      out.add({{"channel", channel.name}, {"state", state}}, channel.twin == state ? 1 : 0);
    }
  }
}

void expose_lines(Exposition& out, const std::vector<plant::ChannelReport>& channels) {
  for (const Metric& metric : kLineMetrics) {
    out.begin(metric.name, metric.help);
    for (const plant::ChannelReport& channel : channels) {
      for (const char* line : {"a", "b"}) {
        const Reading* reading =
            find_reading(channel.counters, fmt::format("line_{}_{}", line, metric.counter));
        if (reading != nullptr)
          out.add({{"channel", channel.name}, {"line", line}}, reading->value);
      }
    }
  }
}

void expose_port_drops(Exposition& out, const std::vector<plant::PartReport>& ports) {
  constexpr std::string_view kDropped = "dropped_";
  out.begin("port_dropped_packets_total", "Packets that the port, the NIC or the kernel dropped.");
  for (const plant::PartReport& port : ports) {
    for (const Reading& reading : port.counters) {
      const std::string_view name = reading.name;
      if (!name.starts_with("rx_") && !name.starts_with("tx_")) continue;
      std::string_view reason = name.substr(3);
      if (reason.starts_with(kDropped)) {
        reason.remove_prefix(kDropped.size());
      } else if (reason != "missed" && reason != "device_errors") {
        continue;
      }
      out.add({{"port", port.name}, {"direction", name.substr(0, 2)}, {"reason", reason}},
              reading.value);
    }
  }
}

void expose_worker_times(Exposition& out, const std::vector<plant::PartReport>& workers) {
  out.begin("worker_busy_seconds_total", "Time in polls that found work. Its rate is the load.");
  for (const auto& [name, counters] : workers) {
    out.add({{"worker", name}}, value_of(counters, "busy_ns") / 1e9);
  }
  out.begin("worker_poll_seconds", "From the start to the end of each poll that had input.",
            "histogram");
  for (const auto& [name, counters] : workers) {
    std::uint64_t polls = 0;
    for (std::size_t bucket = 0; bucket < plant::kLatencyBuckets; ++bucket) {
      polls += value_of(counters, plant::latency_reading(bucket));
      const std::string bound = bucket < plant::kLatencyBoundsUs.size()
                                    ? fmt::to_string(plant::kLatencyBoundsUs[bucket] / 1e6)
                                    : "+Inf";
      out.add({{"worker", name}, {"le", bound}}, polls, "_bucket");
    }
    out.add({{"worker", name}}, value_of(counters, "input_ns") / 1e9, "_sum");
    out.add({{"worker", name}}, polls, "_count");
  }
}

void expose_findings(Exposition& out, const Watch::Findings& findings, unsigned workers) {
  out.begin("worker_hung", "1 if the worker has stopped polling.");
  for (unsigned worker = 0; worker < workers; ++worker) {
    const std::string name = std::to_string(worker);
    out.add({{"worker", name}}, findings.hung_workers.count(name));
  }
  const auto totals = findings.troubles.stream_totals(Clock::now());
  out.begin("stream_lost_events_total", "Events that the channel's streams matched and left out.");
  for (const auto& [channel, each] : totals) out.add({{"channel", channel}}, each.lost);
  out.begin("stream_lapses_total", "Signs that the channel's streams or subscribers are slow.");
  for (const auto& [channel, each] : totals) out.add({{"channel", channel}}, each.lapses);
  out.begin("troubled_streams", "Streams that have lately been slow, or have left events out.");
  for (const auto& [channel, each] : totals) out.add({{"channel", channel}}, each.active);
}

}  // namespace

Outcome<Response> get_metrics(const Backend& backend, const Request& /*request*/) {
  const Health health = backend.deployment.check_health();
  // A scrape has no time to wait twice for a data plane that is silent.
  const bool answers =
      health.state == Health::State::kRunning || !backend.watch.findings().hung_workers.empty();
  const plant::Report report =
      answers ? backend.deployment.glance({.max_streams = 0}) : plant::Report{};
  Exposition out;
  expose_appliance(out, health, backend.deployment.view());
  out.begin("cluster_in_touch", "In a cluster: 1 while etcd answers, so that changes can be made.");
  if (backend.cluster != nullptr) out.add({}, backend.cluster->fault().empty() ? 1 : 0);
  expose_findings(out, backend.watch.findings(), backend.site.workers);
  expose_states(out, report.channels);
  expose_counters(out, kChannelMetrics, "channel", report.channels);
  expose_lines(out, report.channels);
  expose_counters(out, kPortMetrics, "port", report.ports);
  expose_port_drops(out, report.ports);
  expose_counters(out, kWorkerMetrics, "worker", report.workers);
  expose_worker_times(out, report.workers);
  return Response{out.text(), "text/plain; version=0.0.4; charset=utf-8"};
}

}  // namespace penstock::ctl
