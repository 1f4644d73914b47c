#include "matcher/selector.h"

#include "matcher/index/search.h"
#include "schemas/order_step.h"

namespace penstock::matcher {

using schemas::Event;
using schemas::Role;

Selector::Selector(const Selection& selection, std::size_t shard)
    : shard_{selection.shards_[shard]},
      targets_{selection.targets_.begin()},
      cycle_{selection.schema_.life_cycle.value_or(schemas::LifeCycle{})},
      search_{std::make_unique<Search>(*shard_.index, selection.settings_.filters)},
      orders_{selection.settings_.orders},
      last_claimed_{selection.settings_.targets},
      fresh_starts_{selection.settings_.targets},
      popular_rules_{selection.settings_.filters},
      slices_{selection.settings_.targets} {}

Selector::~Selector() = default;

void Selector::select(const Burst& burst, Sink& sink, SliceSink* slice_sink) {
  burst_ = burst.events;
  sink_ = &sink;
  const bool is_following = shard_.followers != 0 || orders_.size() != 0;
  followed_end_ = is_following ? 0 : burst_.size();
  for (const Event& event : burst_.subspan(followed_end_)) {
    orders_.prefetch(event.bits(event.layout->id, cycle_.id));
  }

  search_->run(
      burst, [this](std::span<const Match> matches) { found(matches); },
      slice_sink != nullptr && !is_following ? &popular_rules_ : nullptr);
  follow_up_to(burst_.size());
  flush();
  if (slice_sink != nullptr && !popular_rules_.empty()) hand_on_slices(*slice_sink);
  followed_count_.set(orders_.size());
  burst_start_ += burst_.size();
}

void Selector::hand_on_slices(SliceSink& sink) {
  search_->spread(popular_rules_, slices_);
  for (auto& [target, events] : slices_.all()) {
    // It may have had the first of them already, by another of its filters.
    if (last_claimed_[target] >= burst_start_) events.remove(last_claimed_[target] - burst_start_);
  }
  sink.deliver_slices(burst_, slices_.all());
  popular_rules_.clear();
  slices_.clear();
}

void Selector::forget() {
  orders_.clear();
  followed_count_.set(0);
}

bool Selector::adopt(TargetId target, std::uint64_t order, std::optional<std::uint64_t> quantity) {
  orders_.update(order, [&](const FollowedOrders::Record& each) { return each.target != target; });
  const bool has_room = !quantity || keep({order, *quantity, target, generation_of(target)});
  followed_count_.set(orders_.size());
  return has_room;
}

std::optional<std::uint64_t> Selector::quantity_of(TargetId target, std::uint64_t order) {
  std::optional<std::uint64_t> quantity;
  orders_.update(order, [&](const FollowedOrders::Record& each) {
    if (each.target == target) quantity = each.quantity;
    return true;
  });
  return quantity;
}

void Selector::found(std::span<const Match> matches) {
  if (!popular_rules_.empty()) {
    for (const auto [event, target] : matches) slices_.of(target).add(event);
    return;
  }
  for (const Match match : matches) {
    follow_up_to(match.event + 1);
    const bool follows = shard_.followers != 0 && targets_[match.target].follows;
    if (follows ? admit_follower(match) : claim(match)) emit(match);
  }
}

inline bool Selector::claim(Match match) {
  const std::uint64_t event = burst_start_ + match.event;
  return std::exchange(last_claimed_[match.target], event) != event;
}

/// A filter judges an order at its add. The order's later events go where the add went.
bool Selector::admit_follower(Match match) {
  const Event& event = burst_[match.event];
  const Role role = event.layout->role;
  if (role == Role::kPlain || role == Role::kStatus) return claim(match);
  if (role != Role::kOpens || !claim(match)) return false;
  const schemas::OrderStep add{event, cycle_};
  if (keep({.order = add.id,
            .quantity = add.quantity,
            .target = match.target,
            .generation = generation_of(match.target)})) {
    return true;
  }
  flush();
  sink_->withhold(match.target);
  return false;
}

/// An ended stream's orders go at their next event, or else when their room is needed.
bool Selector::keep(const FollowedOrders::Record& record) {
  if (orders_.insert(record)) [[likely]]
    return true;
  if (std::exchange(swept_after_, shard_.last_follower_end) == shard_.last_follower_end)
    return false;
  orders_.sweep([&](const auto& each) { return generation_of(each.target) != each.generation; });
  return orders_.insert(record);
}

inline void Selector::follow_up_to(std::size_t end) {
  while (followed_end_ < end) follow(static_cast<std::uint32_t>(followed_end_++));
}

void Selector::follow(std::uint32_t position) {
  const Event& event = burst_[position];
  const Role role = event.layout->role;
  if (role == Role::kPlain || role == Role::kStatus) return;
  const schemas::OrderStep step{event, cycle_};
  const auto drop = [](const FollowedOrders::Record&) { return false; };
  if (role == Role::kOpens) return orders_.update(step.id, drop);
  if (step.next != step.id) orders_.update(step.next, drop);

  orders_.update(step.id, [&](FollowedOrders::Record& record) {
    if (generation_of(record.target) != record.generation) return false;
    emit({position, record.target});
    const std::optional<std::uint64_t> left = step.leaves(record.quantity);
    record.order = step.next;
    record.quantity = left.value_or(0);
    return left.has_value();
  });
}

inline void Selector::emit(Match match) {
  pending_[pending_count_++] = match;
  if (pending_count_ == pending_.size()) flush();
}

void Selector::flush() {
  if (pending_count_ != 0) sink_->deliver(burst_, {pending_.data(), pending_count_});
  pending_count_ = 0;
}

}  // namespace penstock::matcher
