#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "base/result.h"
#include "loadgen/measure/trial.h"
#include "loadgen/settings.h"

namespace penstock::loadgen {

/// The trials of one run, and what they show.
struct Findings {
  std::vector<Trial> trials;
  /// Positions among them.
  std::optional<std::size_t> flood;
  /// The one at `--rate`; or else the fastest that passed, unless any had wrong content.
  std::optional<std::size_t> best;
  /// The appliance may then be faster than `best` says.
  bool is_limited_by_generator = false;

  /// Fails for wrong content anywhere, for a search that passed no rate, and for a fixed rate at
  /// which events were lost, refused, doubled or reordered.
  [[nodiscard]] Result<> verdict() const;
};

/// Runs a trial, of which the purpose, rate and duration are given.
using PlayTrial = std::function<Result<Trial>(Trial)>;

/// A warm-up, and then either the one trial at `settings.rate`, or a flood, the search and the
/// latency trials. Wrong content ends it.
Result<Findings> investigate(const Settings& settings, const PlayTrial& play);

}  // namespace penstock::loadgen
