#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/counter.h"
#include "base/patch.h"
#include "base/zeroed_array.h"
#include "jit/function.h"
#include "matcher/burst.h"
#include "matcher/rule.h"

namespace penstock::matcher {

class Index;
class Memory;

/// All the subscriptions of a channel, changed by one thread while workers match with them.
///
/// Changes gather here, unseen, until `commit` turns them into patches. A `BurstReader` and a
/// `Selector` for each shard are the workers' ends. A target belongs to one shard, and each shard
/// has an index of just its own targets' filters.
class Selection {
 public:
  struct Settings {
    std::size_t shards = 1;
    std::size_t targets = 1;
    std::size_t filters = std::size_t{1} << 22;  ///< distinct ones, counting those about to go
    std::size_t keys = std::size_t{1} << 20;
    std::size_t orders = std::size_t{1} << 22;  ///< open ones, and followed ones in each shard
    jit::Engine engine = jit::Engine::kMachineCode;
  };

  struct Request {
    std::string_view filter;
    RuleOptions options;  ///< `follow` must agree with the target
    TargetId target = 0;
  };

  /// A subscription that has been added.
  struct Ticket {
    std::uint32_t rule = 0;
    TargetId target = 0;
  };

  /// Each must be applied at the same place among the channel's events, before the next change.
  struct Patches {
    Patch reader;
    std::vector<Patch> shards;
  };

  /// The schema must outlive it.
  Selection(const schemas::Schema& schema, Settings settings);
  ~Selection();

  [[nodiscard]] const schemas::Schema& schema() const { return schema_; }
  [[nodiscard]] std::size_t shards() const { return shards_.size(); }
  [[nodiscard]] std::size_t shard_of(TargetId target) const { return target % shards(); }

  /// Gives the target to a new stream, which inherits no followed orders.
  void open(TargetId target, bool follows);
  void close(TargetId target) { open(target, false); }
  /// Adds all, or else none. Compiles in parallel, and waits for any new regular expressions.
  /// A refusal leaves patterns known but not compiled, so commit before adding any again.
  tl::expected<std::vector<Ticket>, Refusal> add(std::span<const Request> requests);
  void remove(Ticket ticket);
  /// Lets it match the events of another format than the schema's own.
  void admit(const schemas::BindingPtr& sender);

  Patches commit();
  /// For a thread that is also the only worker.
  void commit_now();
  /// Whether work in the background has ended, so that even a commit of no change would do good.
  [[nodiscard]] bool wants_commit() const;
  [[nodiscard]] bool is_working_in_background() const;

  // For any thread.
  /// Rises by one for each event that passes the filter. It may not start at 0.
  [[nodiscard]] std::uint64_t matches(Ticket ticket) const;
  [[nodiscard]] Readings readings() const;

 private:
  friend class BurstReader;
  friend class Selector;

  struct Target {
    std::uint32_t generation = 0;
    bool follows = false;
  };

  struct Shard {
    std::unique_ptr<Index> index;
    std::size_t followers = 0;
    std::uint32_t last_follower_end = 0;  ///< the generation that replaced a following target
  };

  tl::expected<void, Refusal> add_each(std::span<const Request> requests,
                                       std::vector<Ticket>& tickets);
  void commit_targets(std::vector<Patch>& patches);

  const schemas::Schema& schema_;
  const Settings settings_;
  std::unique_ptr<Memory> memory_;
  std::vector<Shard> shards_;
  ZeroedArray<Target> targets_;
  std::vector<std::pair<TargetId, bool>> reopened_;
  std::uint32_t generations_ = 0;
};

}  // namespace penstock::matcher
