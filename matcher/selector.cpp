#include "matcher/selector.h"

#include <algorithm>

namespace penstock::matcher {

using schemas::Event;
using schemas::Role;

Selector::Selector(const schemas::Schema& schema, Limits limits)
    : cycle_{schema.life_cycle.value_or(schemas::LifeCycle{})},
      reader_{schema},
      orders_{limits.followed_orders},
      last_claimed_{limits.targets},
      scratch_{std::make_unique<Index::Scratch>()} {}

std::size_t Selector::add(std::span<const Bytes> events, const schemas::Binding& binding) {
  const auto [read, unresolved] = reader_.read(
      events.first(std::min(events.size(), kBurst - size_)), binding, burst_.data() + size_);
  unresolved_.add(unresolved);
  size_ += read;
  return read;
}

void Selector::run(const Selection& selection, Sink& sink) {
  selection_ = &selection;
  sink_ = &sink;
  const bool is_following = selection.any_follows || orders_.size() != 0;
  followed_end_ = is_following ? 0 : size_;
  for (const Event& event : burst().subspan(followed_end_)) {
    orders_.prefetch(event.bits(event.layout->id, cycle_.id));
  }

  selection.index.match(burst(), *scratch_, *this);
  follow_up_to(size_);
  flush();
  followed_count_.set(orders_.size());
  burst_start_ += size_;
  size_ = 0;
}

void Selector::forget() {
  reader_.forget();
  orders_.clear();
  followed_count_.set(0);
}

void Selector::found(std::span<const Match> matches) {
  for (const Match match : matches) {
    follow_up_to(match.event + 1);
    const bool follows = selection_->any_follows && selection_->targets[match.target].follows;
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
  if (orders_.insert({.order = event.bits(event.layout->id, cycle_.id),
                      .quantity = event.bits(event.layout->quantity, cycle_.quantity),
                      .target = match.target,
                      .generation = selection_->targets[match.target].generation})) {
    return true;
  }
  flush();
  sink_->withhold(match.target);
  return false;
}

inline void Selector::follow_up_to(std::size_t end) {
  while (followed_end_ < end) follow(static_cast<std::uint32_t>(followed_end_++));
}

void Selector::follow(std::uint32_t position) {
  const Event& event = burst_[position];
  const Role role = event.layout->role;
  if (role == Role::kPlain || role == Role::kStatus) return;
  const std::uint64_t order = event.bits(event.layout->id, cycle_.id);

  // A number that comes into use again names a new order, whose namesake's end was lost.
  const auto drop = [](const FollowedOrders::Record&) { return false; };
  if (role == Role::kOpens) return orders_.update(order, drop);
  const std::uint64_t next =
      role == Role::kReplaces ? event.bits(event.layout->successor, cycle_.successor) : order;
  if (next != order) orders_.update(next, drop);

  const std::uint64_t quantity = event.bits(event.layout->quantity, cycle_.quantity);
  orders_.update(order, [&](FollowedOrders::Record& record) {
    const std::vector<Target>& targets = selection_->targets;
    if (record.target >= targets.size() || targets[record.target].generation != record.generation) {
      return false;
    }
    emit({position, record.target});
    record.order = next;
    record.quantity =
        role == Role::kReplaces ? quantity : record.quantity - std::min(quantity, record.quantity);
    return role == Role::kReplaces || (role == Role::kReduces && record.quantity != 0);
  });
}

inline void Selector::emit(Match match) {
  pending_[pending_count_++] = match;
  if (pending_count_ == pending_.size()) flush();
}

void Selector::flush() {
  if (pending_count_ != 0) sink_->deliver(burst(), {pending_.data(), pending_count_});
  pending_count_ = 0;
}

}  // namespace penstock::matcher
