#include "loadgen/report/report.h"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <fstream>

#include "base/cores.h"

namespace penstock::loadgen {
namespace {

using Value = decltype(Fact::value);

Value unless_empty(const std::string& text) { return text.empty() ? Value{} : Value{text}; }
Value unless_zero(std::uint64_t count) { return count == 0 ? Value{} : Value{count}; }
Value listed(const std::vector<unsigned>& cores) {
  return unless_empty(fmt::format("{}", fmt::join(cores, ",")));
}

std::string cpu_model() {
  std::ifstream file{"/proc/cpuinfo"};
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "unknown";
}

}  // namespace

Facts survey_hardware() {
  utsname system{};
  uname(&system);
  return {{"cpu", cpu_model()},
          {"cores", std::uint64_t{allowed_cores().size()}},
          {"kernel", fmt::format("{} {} {}", system.sysname, system.release, system.machine)}};
}

Facts settings_of(const Run& run) {
  const Settings& settings = run.settings;
  return {{"appliance", settings.appliance.empty() ? "private" : settings.appliance},
          {"via", unless_empty(settings.via)},
          {"driver", std::string{config::name_of(run.driver)}},
          {"mtu", settings.mtu},
          {"workers", settings.workers},
          {"worker_cores", listed(run.placement.workers)},
          {"generator_core", listed(run.placement.generator)},
          {"capture", unless_empty(settings.capture)},
          {"schema", settings.schema},
          {"seed", settings.seed},
          {"events_per_packet",
           settings.events_per_packet == 0 ? Value{"full"} : Value{settings.events_per_packet}},
          {"event_size", unless_zero(settings.event_size)},
          {"subscriptions", unless_zero(settings.subscriptions)},
          {"crowded", settings.is_crowded},
          {"streams", unless_zero(settings.streams)},
          {"fan_out", unless_zero(settings.fan_out)},
          {"rate", unless_zero(settings.rate)},
          {"burst", settings.burst},
          {"duration", format_duration(settings.duration)},
          {"resolution_percent", settings.resolution * 100},
          {"tries", settings.tries},
          {"feed_port", settings.feed_port},
          {"stream_port", settings.stream_port}};
}

Facts workload_of(const Run& run) {
  return {{"tape_events", std::uint64_t{run.tape_events}},
          {"streams_in_use", std::uint64_t{run.streams_in_use}},
          {"events_per_packet", run.events_per_packet},
          {"wire_bytes_per_event", run.wire_bytes_per_event},
          {"deliveries_per_event", run.deliveries_per_event}};
}

double share_of_line(const Run& run, double events_a_second, int gigabits) {
  return events_a_second * run.wire_bytes_per_event * 8 / (gigabits * 1e9);
}

}  // namespace penstock::loadgen
