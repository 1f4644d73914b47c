#include "feedgen/order_flow.h"

#include <array>

namespace penstock::feedgen {
namespace {

enum class Action { kAdd, kDelete, kReplace, kExecute, kCancel, kHiddenTrade, kRetailInterest };

struct Share {
  Action action;
  std::uint64_t in_thousand;
};

// Roughly the mix of a TotalView day.
constexpr std::array<Share, 7> kMix{{{Action::kAdd, 445},
                                     {Action::kDelete, 425},
                                     {Action::kReplace, 85},
                                     {Action::kExecute, 25},
                                     {Action::kCancel, 10},
                                     {Action::kHiddenTrade, 6},
                                     {Action::kRetailInterest, 4}}};

constexpr std::size_t kMaxDepth = 250;
constexpr std::uint64_t kMaxCentsAway = 60;
constexpr std::uint32_t kRoundLot = 100;
constexpr std::array<std::string_view, 4> kMarketMakers{"ALFA", "BRVO", "CHRL", "DLTA"};

Action pick_action(Dice& dice) {
  std::uint64_t roll = dice.below(1000);
  const auto* share = kMix.begin();
  for (; roll >= share->in_thousand; ++share) roll -= share->in_thousand;
  return share->action;
}

/// What happens instead, where the state of the book rules `action` out.
Action feasible(Action action, const Listing& listing, const Side& side) {
  if (side.orders.empty()) return Action::kAdd;
  if (action == Action::kAdd && side.orders.size() == kMaxDepth) return Action::kDelete;
  const bool trades = action == Action::kExecute || action == Action::kHiddenTrade;
  return trades && listing.halted ? Action::kDelete : action;
}

}  // namespace

void OrderFlow::step(Listing& listing) {
  Side& side = dice_.one_in(2) ? listing.bids : listing.asks;
  switch (feasible(pick_action(dice_), listing, side)) {
    case Action::kAdd: return add(listing, side);
    case Action::kDelete: return remove(listing, side);
    case Action::kReplace: return replace(listing, side);
    case Action::kExecute: return execute(listing, side);
    case Action::kCancel: return cancel(listing, side);
    case Action::kHiddenTrade: return hidden_trade(listing);
    case Action::kRetailInterest:
      return tape_.print(
          tape_.begin('N', listing.locate).stock(listing.symbol).letter(dice_.one_of("BSAN")));
  }
}

void OrderFlow::cross(const Listing& listing, char cross_type) {
  Message message = tape_.begin('Q', listing.locate);
  message.u64(kRoundLot * (1 + dice_.skewed(20'000))).stock(listing.symbol).u32(listing.fair);
  tape_.print(message.u64(new_match(listing)).letter(cross_type));
}

void OrderFlow::break_last_trade() { tape_.print(tape_.begin('B', last_traded_).u64(last_match_)); }

void OrderFlow::add(Listing& listing, Side& side) {
  const Order order = rest_new_order(listing, side);
  const bool attributed = dice_.one_in(80);
  Message message = tape_.begin(attributed ? 'F' : 'A', listing.locate);
  message.u64(order.reference).letter(side.letter).u32(order.shares);
  message.stock(listing.symbol).u32(order.price);
  if (attributed) message.text(kMarketMakers[dice_.below(kMarketMakers.size())], 4);
  tape_.print(message);
}

void OrderFlow::remove(const Listing& listing, Side& side) {
  tape_.print(tape_.begin('D', listing.locate).u64(take_any_order(side).reference));
}

void OrderFlow::replace(Listing& listing, Side& side) {
  Message message = tape_.begin('U', listing.locate).u64(take_any_order(side).reference);
  const Order order = rest_new_order(listing, side);
  tape_.print(message.u64(order.reference).u32(order.shares).u32(order.price));
}

void OrderFlow::cancel(const Listing& listing, Side& side) {
  Order& order = side.orders[dice_.below(side.orders.size())];
  if (order.shares == 1) return remove(listing, side);
  const std::uint32_t shares = 1 + dice_.below(order.shares - 1);
  order.shares -= shares;
  tape_.print(tape_.begin('X', listing.locate).u64(order.reference).u32(shares));
}

void OrderFlow::execute(const Listing& listing, Side& side) {
  Order& order = side.orders.back();
  const std::uint32_t shares = std::min(order.shares, order_size());
  const bool improved = dice_.one_in(40);
  Message message = tape_.begin(improved ? 'C' : 'E', listing.locate);
  message.u64(order.reference).u32(shares).u64(new_match(listing));
  if (improved) {
    message.letter('Y').u32(side.letter == 'B' ? order.price - kCent / 2 : order.price + kCent / 2);
  }
  tape_.print(message);
  order.shares -= shares;
  if (order.shares == 0) side.orders.pop_back();
}

void OrderFlow::hidden_trade(const Listing& listing) {
  Message message = tape_.begin('P', listing.locate).u64(0).letter('B').u32(order_size());
  tape_.print(message.stock(listing.symbol).u32(listing.fair + kCent / 2).u64(new_match(listing)));
}

Order OrderFlow::rest_new_order(Listing& listing, Side& side) {
  last_reference_ += 1 + dice_.skewed(8);
  const Order order{
      .reference = last_reference_, .price = quote(listing, side), .shares = order_size()};
  const auto behind_it = [&](const Order& other) {
    return side.letter == 'B' ? other.price < order.price : other.price > order.price;
  };
  side.orders.insert(std::ranges::partition_point(side.orders, behind_it), order);
  return order;
}

Order OrderFlow::take_any_order(Side& side) {
  const auto chosen = side.orders.begin() + dice_.below(side.orders.size());
  const Order order = *chosen;
  side.orders.erase(chosen);
  return order;
}

Price OrderFlow::quote(Listing& listing, const Side& side) {
  if (dice_.one_in(16)) {
    listing.fair = std::max(kDollar, dice_.one_in(2) ? listing.fair + kCent : listing.fair - kCent);
  }
  const Price away = kCent * (1 + dice_.skewed(kMaxCentsAway));
  const std::vector<Order>& bids = listing.bids.orders;
  const std::vector<Order>& asks = listing.asks.orders;
  if (side.letter == 'B') {
    return (asks.empty() ? listing.fair : std::min(listing.fair, asks.back().price)) - away;
  }
  return (bids.empty() ? listing.fair : std::max(listing.fair, bids.back().price)) + away;
}

std::uint32_t OrderFlow::order_size() {
  if (dice_.one_in(4)) return 1 + dice_.below(kRoundLot - 1);
  return kRoundLot * (1 + dice_.skewed(dice_.one_in(20) ? 200 : 8));
}

std::uint64_t OrderFlow::new_match(const Listing& listing) {
  last_traded_ = listing.locate;
  return ++last_match_;
}

}  // namespace penstock::feedgen
