#include "loadgen/run.h"

#include <sys/resource.h>

#include "base/cores.h"
#include "loadgen/rig/private_appliance.h"
#include "loadgen/rig/tester.h"
#include "nic/network.h"

namespace penstock::loadgen {
namespace {

using Listeners = std::vector<std::unique_ptr<nic::Listener>>;

Result<Listeners> listen_for_streams(nic::Port& port, Endpoint first, std::size_t streams) {
  // A `udp` port has a socket for each, and the usual soft limit is 1,024.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  Listeners listeners;
  for (Endpoint address = first; listeners.size() < streams; ++address.port) {
    TRY_ASSIGN(listeners.emplace_back(), port.listen(address, 0));
  }
  return listeners;
}

/// All that happens while the channel exists.
Result<Findings> load_channel(const Channel& channel, const Run& run, const Workload& workload,
                              nic::Network& network, const Interruption& interruption,
                              const Narrator& narrate) {
  nic::Port& port = network.port(0);
  const Endpoint first_stream{port.capabilities().address,
                              static_cast<std::uint16_t>(run.settings.stream_port)};
  TRY_ASSIGN(const Listeners listeners, listen_for_streams(port, first_stream, workload.streams()));
  narrate(fmt::format("adding {} subscriptions", workload.subscriptions().size()));
  TRY(channel.subscribe(workload, first_stream));
  TRY_ASSIGN(const Endpoint feed_address, channel.feed_address());
  TRY_ASSIGN(std::unique_ptr<nic::Route> route, port.route(feed_address));

  Feed feed{workload.tape(), port.queue(0), network.pools(0), std::move(route)};
  Tester tester{{run.settings, workload, channel, interruption, port, feed}};
  const std::vector<unsigned> all_cores = allowed_cores();
  TRY(run_on(run.placement.generator));
  Result<Findings> findings = investigate(run.settings, [&](Trial trial) {
    narrate(fmt::format("{}{}", name_of(trial.purpose),
                        trial.is_flood() ? "" : fmt::format(" at {:.0f} a second", trial.rate)));
    return tester.play(std::move(trial));
  });
  TRY(run_on(all_cores));  // the next run's appliance inherits them
  return findings;
}

}  // namespace

Result<Run> perform(const Settings& settings, config::Config own, const Interruption& interruption,
                    const Narrator& narrate) {
  narrate("working out what each stream is due");
  const std::size_t max_payload = max_payload_of(settings);
  TRY_ASSIGN(const Workload workload, settings.capture.empty()
                                          ? Result<Workload>{quotes_workload(settings, max_payload)}
                                          : capture_workload(settings, max_payload));
  TRY(interruption.check());
  Run run{.settings = settings,
          .tape_events = workload.tape().events(),
          .streams_in_use = workload.streams_in_use(),
          .events_per_packet = workload.tape().events_per_packet(),
          .wire_bytes_per_event = workload.tape().wire_bytes_per_event(),
          .deliveries_per_event = workload.deliveries_per_event()};

  std::unique_ptr<PrivateAppliance> appliance;
  if (settings.appliance.empty()) {
    run.placement = place(allowed_cores(), settings.workers);
    TRY_ASSIGN(appliance, PrivateAppliance::start(settings, run.placement.workers, interruption));
    own.ports = {appliance->far_end(settings.mtu)};
  } else if (!own.dataplane.cores.empty()) {
    run.placement.generator = {own.dataplane.cores.front()};
  }
  own.dataplane.workers = 1;
  own.ports.resize(1);
  run.driver = own.ports.front().driver;
  TRY_ASSIGN(const std::unique_ptr<nic::Network> network, nic::Network::open(own));

  TRY_ASSIGN(const Channel channel,
             Channel::add(appliance ? appliance->api_address() : settings.appliance, settings));
  Result<Findings> findings = load_channel(channel, run, workload, *network, interruption, narrate);
  if (const Result<> removed = appliance ? Result<>{} : channel.remove(); !removed) {
    return fail("{}{}", findings ? "" : findings.error().message + '\n', removed.error().message);
  }
  TRY_ASSIGN(run.findings, std::move(findings));
  return run;
}

}  // namespace penstock::loadgen
