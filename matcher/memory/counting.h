#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "matcher/language/evaluator.h"
#include "matcher/memory/window.h"
#include "matcher/text/regex_database.h"

namespace penstock::matcher {

/// The most events that one `count` holds, over all its keys.
inline constexpr std::size_t kMaxEventsInWindow = std::size_t{1} << 22;

/// One `count(condition, window)`, for all the filters that have it. Used by one thread.
class Counting final : private Surroundings {
 public:
  /// `ids` are the channel's for the filter's earlier recalls.
  static Result<std::unique_ptr<Counting>> make(const Filter& filter, const Recall& recall,
                                                std::span<const RecallId> ids, std::size_t slots);

  /// The channel's recalls that the condition reads.
  [[nodiscard]] std::span<const RecallId> needs() const { return needs_; }

  /// `known` has the event's history and order. Never allocates.
  Recollection step(const schemas::Event& event, KeySlot key, Key time, const Recollection* known);

 private:
  Counting(const Filter& filter, const Recall& recall, std::span<const RecallId> ids,
           std::size_t slots);

  Result<> prepare(NodeId id);
  [[nodiscard]] std::optional<Key> recalled(RecallId recall) const override;
  [[nodiscard]] bool matches(std::size_t regex, std::string_view text) const override;

  Filter filter_;
  NodeId condition_;
  std::vector<RecallId> ids_;
  std::vector<RecallId> needs_;
  std::map<std::size_t, RegexDatabase> regexes_;
  Window window_;
  const Recollection* known_ = nullptr;
};

}  // namespace penstock::matcher
