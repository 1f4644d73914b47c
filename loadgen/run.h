#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "base/result.h"
#include "config/config.h"
#include "loadgen/measure/findings.h"
#include "loadgen/rig/interruption.h"
#include "loadgen/rig/placement.h"
#include "loadgen/settings.h"

namespace penstock::loadgen {

/// One set of settings, and what came of it.
struct Run {
  Settings settings;
  config::Driver driver = config::Driver::kMemif;  ///< of the generator's port
  Placement placement;

  std::size_t tape_events = 0;
  std::size_t streams_in_use = 0;
  double events_per_packet = 0;
  double wire_bytes_per_event = 0;
  double deliveries_per_event = 0;

  Findings findings;
};

/// Is told, in a line, what the run is doing.
using Narrator = std::function<void(const std::string&)>;

/// Sets the appliance up, runs the trials, and cleans up whatever happens. `own` has the
/// generator's port, unless the appliance is a private one.
Result<Run> perform(const Settings& settings, config::Config own, const Interruption& interruption,
                    const Narrator& narrate);

}  // namespace penstock::loadgen
