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
/// Each is a scan for every event.
inline constexpr std::size_t kMaxRegexesInCount = 16;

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

  NodeId copy(const Filter& from, NodeId id, std::map<NodeId, NodeId>& copies);
  [[nodiscard]] std::optional<Key> recalled(RecallId recall) const override;
  [[nodiscard]] bool matches(std::size_t regex, std::string_view text) const override;

  Filter filter_;  ///< just the condition
  std::vector<RecallId> ids_;
  std::vector<RecallId> needs_;
  RegexDatabase regexes_;
  Window window_;
  const Recollection* known_ = nullptr;
};

}  // namespace penstock::matcher
