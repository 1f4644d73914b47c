#include "plant/coding/json.h"

#include <nlohmann/json.hpp>

#include "loadgen/report/report.h"

namespace penstock::loadgen {
namespace {

using plant::Json;

/// Rises when a key goes or changes its meaning.
constexpr int kJsonVersion = 1;

struct JsonOfValue {
  Json operator()(std::monostate /*none*/) const { return nullptr; }
  Json operator()(const auto& value) const { return value; }
};

Json json_of(const Facts& facts) {
  Json object = Json::object();
  for (const Fact& fact : facts)
    object[std::string{fact.name}] = std::visit(JsonOfValue{}, fact.value);
  return object;
}

Json json_of(const Histogram& times) {
  if (times.samples() == 0) return nullptr;
  Json object{{"samples", times.samples()}, {"max", times.max().count()}};
  for (const double percent : kPercentiles) {
    object[fmt::format("p{}", percent)] = times.percentile(percent).count();
  }
  return object;
}

Json json_of(const Run& run, const Trial& trial) {
  const double rate = trial.achieved_rate();
  const Deliveries& counts = trial.deliveries;
  Json shares;
  for (const int line : kLineRates) shares[std::to_string(line)] = share_of_line(run, rate, line);
  return {{"purpose", name_of(trial.purpose)},
          {"verdict", name_of(trial.verdict())},
          {"limited_by_generator", trial.is_limited_by_generator()},
          {"asked_rate", trial.is_flood() ? Json{} : Json(trial.rate)},
          {"events_per_second", rate},
          {"packets_per_second", rate / run.events_per_packet},
          {"deliveries_per_second", static_cast<double>(counts.arrived) / trial.seconds()},
          {"delivered_bits_per_second",
           static_cast<double>(trial.delivered_wire_bytes) * 8 / trial.seconds()},
          {"share_of_gbe", shares},
          {"seconds", trial.seconds()},
          {"draining_ns", trial.draining.count()},
          {"events", trial.events},
          {"packets", trial.packets},
          {"unheard", trial.unheard},
          {"due", counts.due},
          {"arrived", counts.arrived},
          {"lost", counts.lost},
          {"wrong", counts.wrong},
          {"doubled", counts.doubled},
          {"reordered", counts.reordered},
          {"latency_ns", json_of(trial.latency)},
          {"generator", Json{{"busy", trial.effort.busy},
                             {"saturated", trial.effort.saturated},
                             {"missed", trial.effort.missed},
                             {"lateness_ns", json_of(trial.effort.lateness)}}}};
}

Json json_of(const Run& run) {
  const Findings& findings = run.findings;
  Json trials = Json::array();
  for (const Trial& trial : findings.trials) trials.push_back(json_of(run, trial));
  return {{"settings", json_of(settings_of(run))},
          {"workload", json_of(workload_of(run))},
          {"result", findings.best ? trials[*findings.best] : Json{}},
          {"limited_by_generator", findings.is_limited_by_generator},
          {"flood", findings.flood ? trials[*findings.flood] : Json{}},
          {"trials", trials}};
}

}  // namespace

std::string as_json(const Report& report) {
  Json runs = Json::array();
  for (const Run& run : report.runs) runs.push_back(json_of(run));
  const Json whole{{"version", kJsonVersion},
                   {"penstock", PENSTOCK_VERSION},
                   {"hardware", json_of(report.hardware)},
                   {"sweep", report.sweep.knob != nullptr ? Json(report.sweep.knob->name) : Json{}},
                   {"runs", runs}};
  return plant::json_text(whole) + '\n';
}

}  // namespace penstock::loadgen
