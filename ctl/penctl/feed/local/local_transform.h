#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "ctl/penctl/feed/code_choice.h"
#include "matcher/transform/executable.h"

namespace penstock::penctl {

/// A transform inside `scan`: the code that a worker would run, and a tally of what it drops.
class LocalTransform {
 public:
  /// `output` is null for a filter.
  static Result<std::unique_ptr<LocalTransform>> make(const CodeChoice& choice,
                                                      schemas::SchemaPtr input,
                                                      schemas::SchemaPtr output);

  /// What is published for the event, which lasts until the next call.
  std::span<const schemas::Event> run(const schemas::Event& event);
  void forget();

  /// Says on standard error how many events each fault has dropped, with its line.
  void tell_faults() const;

 private:
  LocalTransform(transform::Executable code, std::uint64_t state_budget);

  transform::Executable code_;
  transform::Workspace workspace_;
  std::unique_ptr<transform::State> state_;
  std::vector<schemas::Event> outputs_;
  std::vector<std::pair<const transform::Fault*, std::uint64_t>> faults_;
};

}  // namespace penstock::penctl
