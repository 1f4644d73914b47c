#include "matcher/memory/memory.h"

#include <algorithm>

namespace penstock::matcher {

using schemas::Event;

Memory::Memory(const schemas::Schema& schema, Limits limits) : schema_{schema}, limits_{limits} {}

Result<std::vector<RecallId>> Memory::intern(const Filter& filter) {
  std::vector<RecallId> ids;
  for (const Recall& recall : filter.recalls) {
    const Digest name = digest_of(filter, recall);
    const Recalls::Item* item = recalls_.find(name);
    if (item == nullptr) {
      TRY_ASSIGN(Source source, make_source(filter, recall, ids));
      item = &recalls_.add(name, std::move(source));
      has_new_recalls_ = true;
    }
    ids.push_back(static_cast<RecallId>(item->id));
  }
  return ids;
}

Result<Memory::Source> Memory::make_source(const Filter& filter, const Recall& recall,
                                           std::span<const RecallId> ids) {
  if (recalls_.size() == kMaxRecalls) {
    return fail("a channel's filters recall at most {} different values", kMaxRecalls);
  }
  if (recall.kind == Recall::Kind::kHistory) return Source{history_for(recall), recall.steps};
  if (recall.kind == Recall::Kind::kOrder) {
    return Source{.order_field = std::make_unique<OrderField>(recall.path, limits_.orders + 1)};
  }
  const auto is_count = [](const Recalls::Item* item) {
    return item != nullptr && item->value.counting;
  };
  if (std::ranges::count_if(recalls_.all(), is_count) == kMaxCounts) {
    return fail("a channel's filters have at most {} different counts", kMaxCounts);
  }
  TRY_ASSIGN(auto counting, Counting::make(filter, recall, ids, limits_.keys + 1));
  for (const RecallId need : counting->needs()) use(need, 1);
  return Source{.counting = std::move(counting)};
}

std::shared_ptr<FieldHistory> Memory::history_for(const Recall& recall) {
  const unsigned depth = *std::ranges::lower_bound(FieldHistory::kDepths, recall.steps);
  for (const Recalls::Item* item : recalls_.all()) {
    const FieldHistory* history = item != nullptr ? item->value.history.get() : nullptr;
    if (history != nullptr && history->path() == recall.path && history->depth() == depth) {
      return item->value.history;
    }
  }
  return std::make_shared<FieldHistory>(recall.path, depth, limits_.keys + 1);
}

void Memory::commit(Patch& patch) {
  const std::size_t gone = recalls_.sweep([&](auto owner) {
    if (const auto& counting = owner.mapped().value.counting) {
      for (const RecallId need : counting->needs()) use(need, -1);
    }
    patch.retire(std::move(owner));
  });
  if (std::exchange(has_new_recalls_, false) || gone != 0) plan_.replace(make_plan(), patch);
}

std::unique_ptr<Memory::Plan> Memory::make_plan() const {
  auto plan = std::make_unique<Plan>();
  for (const Recalls::Item* item : recalls_.all()) {
    if (item == nullptr) continue;
    const auto id = static_cast<RecallId>(item->id);
    const Source& source = item->value;
    plan->recalls = id + 1;
    if (source.counting) plan->counts.emplace_back(source.counting.get(), id);
    if (source.order_field) plan->order_fields.push_back({source.order_field.get(), id});
    if (!source.history) continue;
    auto same = std::ranges::find(plan->histories, source.history.get(), &HistoryReadings::history);
    if (same == plan->histories.end()) same = plan->histories.insert(same, {source.history.get()});
    same->steps.emplace_back(source.steps, id);
  }
  const Plan& before = plan_.latest();
  if (!plan->histories.empty() || !plan->counts.empty()) {
    plan->keys = before.keys ? before.keys : std::make_shared<Keys>(schema_, limits_.keys);
  }
  if (!plan->order_fields.empty()) {
    plan->orders =
        before.orders ? before.orders : std::make_shared<OpenOrders>(schema_, limits_.orders);
  }
  return plan;
}

Burst Memory::remember(std::span<const Event> events) {
  const Plan& plan = plan_.live();
  if (plan.recalls != 0) {
    Recollection* into = recollections_.begin();
    std::fill_n(into, events.size() * plan.recalls, std::nullopt);
    if (plan.orders) {
      for (const Event& event : events) plan.orders->prefetch(event);
    }
    for (const Event& event : events) {
      const bool has_order = !plan.orders || plan.orders->step(event, plan.order_fields, into);
      const bool has_key = !plan.keys || remember_of_key(plan, event, into);
      unremembered_.add(has_order && has_key ? 0 : 1);
      into += plan.recalls;
    }
  }
  count_what_is_kept();
  return {events, recollections_.begin(), plan.recalls};
}

/// Returns false if there was no room for something.
bool Memory::remember_of_key(const Plan& plan, const Event& event, Recollection* into) {
  const KeySlot key = plan.keys->of(event);
  if (key.slot == kNoSlot) return false;
  for (const auto& [history, steps] : plan.histories) {
    const schemas::Path& path = history->path();
    const std::optional<Key> value = read_key(schema_.fields[path.field], path, event);
    if (!value) continue;
    FieldHistory::Ring ring = history->of(key);
    for (const auto& [back, id] : steps) into[id] = ring.back(back);
    ring.push(*value);
  }
  if (plan.counts.empty()) return true;
  const std::optional<Key> time = read_key(schema_.fields[schema_.time], {schema_.time}, event);
  if (!time) return true;
  bool is_whole = true;
  for (const auto& [counting, id] : plan.counts) {
    into[id] = counting->step(event, key, *time, into);
    is_whole = is_whole && into[id];
  }
  return is_whole;
}

void Memory::forget() {
  if (const auto& orders = plan_.live().orders) orders->forget();
  forget_keys();
}

void Memory::forget_keys() {
  if (const auto& keys = plan_.live().keys) keys->forget();
  count_what_is_kept();
}

void Memory::count_what_is_kept() {
  const Plan& plan = plan_.live();
  keys_.set(plan.keys ? plan.keys->table().size() : 0);
  open_orders_.set(plan.orders ? plan.orders->table().size() : 0);
}

Readings Memory::readings() const {
  return {{"keys", keys_.value()},
          {"open_orders", open_orders_.value()},
          {"unremembered", unremembered_.value()}};
}

}  // namespace penstock::matcher
