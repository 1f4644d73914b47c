#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "base/counter.h"
#include "base/patch.h"
#include "matcher/burst.h"
#include "matcher/memory/counting.h"
#include "matcher/memory/history.h"
#include "matcher/memory/open_orders.h"
#include "matcher/register.h"

namespace penstock::matcher {

inline constexpr std::size_t kMaxCounts = 256;

/// What one channel remembers for its filters: history, windows and open orders. Each thing is kept
/// once however many filters recall it, from when the first needs it until the last has gone.
class Memory {
 public:
  struct Limits {
    std::size_t keys = 0;
    std::size_t orders = 0;
  };

  Memory(const schemas::Schema& schema, Limits limits);

  // For the thread that prepares patches. A recall is forgotten at `commit` unless it is in use.
  /// The channel's id for each of the filter's recalls.
  Result<std::vector<RecallId>> intern(const Filter& filter);
  void use(RecallId id, int change) { recalls_.use(id, change); }
  void commit(Patch& patch);

  // For the worker that sequences the channel. Neither allocates.
  /// Takes the events in. What it gives lasts until the next call.
  Burst remember(std::span<const schemas::Event> events);
  void forget();
  void forget_keys();
  [[nodiscard]] bool is_in_use() const { return plan_.live().recalls != 0; }
  [[nodiscard]] bool recalls_orders() const { return plan_.live().orders != nullptr; }

  /// For any thread.
  [[nodiscard]] Readings readings() const;

 private:
  /// Where a recall's values come from, which is one of these three.
  struct Source {
    std::shared_ptr<FieldHistory> history;
    unsigned steps = 0;
    std::unique_ptr<OrderField> order_field;
    std::unique_ptr<Counting> counting;
  };
  using Recalls = Register<Digest, Source>;

  struct HistoryReadings {
    FieldHistory* history = nullptr;
    std::vector<std::pair<unsigned, RecallId>> steps;
  };

  struct Plan {
    std::size_t recalls = 0;
    std::shared_ptr<Keys> keys;          ///< null without histories and counts
    std::shared_ptr<OpenOrders> orders;  ///< null without order fields
    std::vector<HistoryReadings> histories;
    std::vector<OpenOrders::Reading> order_fields;
    std::vector<std::pair<Counting*, RecallId>> counts;
  };

  Result<Source> make_source(const Filter& filter, const Recall& recall,
                             std::span<const RecallId> ids);
  std::shared_ptr<FieldHistory> history_for(const Recall& recall);
  [[nodiscard]] std::unique_ptr<Plan> make_plan() const;
  bool remember_of_key(const Plan& plan, const schemas::Event& event, Recollection* into);
  void count_what_is_kept();

  const schemas::Schema& schema_;
  Limits limits_;
  Recalls recalls_;
  bool has_new_recalls_ = false;
  Published<Plan> plan_;
  ZeroedArray<Recollection> recollections_{kBurst * kMaxRecalls};

  Counter keys_;
  Counter open_orders_;
  Counter unremembered_;
};

}  // namespace penstock::matcher
