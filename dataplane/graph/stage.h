#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/clock.h"
#include "dataplane/graph/conduit.h"
#include "matcher/transform/executable.h"

namespace penstock::dataplane {

/// The latest that one version of the code has had, each as the bits of a `transform::Fault`.
struct Mishaps {
  Counter fault;
  Counter skip;
};

/// What the updater has a stage do. It owns nothing.
struct StagePlan {
  struct Sender {
    FormatId format{};
    const schemas::Binding* binding = nullptr;
    const transform::Executable* code = nullptr;
    /// If set, subscribers run the code, which this format brings them.
    FormatId for_consumers{};
  };

  const schemas::Schema* schema = nullptr;
  std::vector<Sender> senders;  ///< sorted by format
  /// Those that no source writes to any more come first, and are emptied in this order.
  std::vector<Conduit*> conduits;
  std::size_t finishing = 0;
  bool is_merge = false;
  bool is_paused = false;

  const transform::Program* program = nullptr;  ///< null if events pass as they are
  transform::State* state = nullptr;
  Mishaps* mishaps = nullptr;
};

/// The working half of a derived channel: it takes what its sources have queued, in the order in
/// which that came, and runs the code on it. It touches nothing but pipes, so it can move to
/// another worker between two polls.
///
/// Used by one worker at a time. Never allocates.
class Stage {
 public:
  /// Does a slice of work. Once the code has used a whole one, it stands back from a worker that
  /// `has_input`, so that costly code fills its own queue and never the port's.
  /// Returns false if it has nothing to do.
  bool poll(const StagePlan& plan, Instant now, bool has_input);

  Pipe& results() { return results_; }

  // For any thread.
  [[nodiscard]] Readings readings() const;

 private:
  [[nodiscard]] static Conduit* next_conduit(const StagePlan& plan);
  // These give the steps that they took.
  std::uint64_t take(const Item& item, Conduit& conduit, const StagePlan& plan);
  std::uint64_t run(const Item& item, const StagePlan& plan);
  void pass_on_feed(const Conduit& conduit, const StagePlan& plan);
  void go_stale_if_unfed(const StagePlan& plan);
  void tell(const FeedState& feed);
  void note(const transform::Fault& fault, Mishaps& mishaps);

  /// It waits while much is here, so this always has room for all that one event can give.
  Pipe results_{4 * transform::kMaxOutputBytes};
  transform::Workspace workspace_;
  const StagePlan* plan_ = nullptr;  ///< only to notice a new one
  std::optional<FeedState> told_;
  Instant rests_until_;

  struct Counters {
    Counter faults;
    Counter skipped;
    Counter made_at_source;
    Counter left_to_consumers;
    Counter steps;
  } counters_;
};

}  // namespace penstock::dataplane
