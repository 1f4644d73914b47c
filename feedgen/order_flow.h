#pragma once

#include <cstdint>

#include "feedgen/dice.h"
#include "feedgen/listing.h"
#include "feedgen/tape.h"

namespace penstock::feedgen {

/// Continuous trading. Books never cross, executions follow price and time priority, and no
/// message names an order that is not open. Each public call prints exactly one message.
class OrderFlow {
 public:
  OrderFlow(Tape& tape, Dice& dice) : tape_{tape}, dice_{dice} {}

  /// Whatever happens next in this listing. While it is halted, nothing trades.
  void step(Listing& listing);

  void cross(const Listing& listing, char cross_type);
  void break_last_trade();

 private:
  void add(Listing& listing, Side& side);
  void remove(const Listing& listing, Side& side);
  void replace(Listing& listing, Side& side);
  void cancel(const Listing& listing, Side& side);
  void execute(const Listing& listing, Side& side);
  void hidden_trade(const Listing& listing);

  Order rest_new_order(Listing& listing, Side& side);
  Order take_any_order(Side& side);
  Price quote(Listing& listing, const Side& side);
  std::uint32_t order_size();
  std::uint64_t new_match(const Listing& listing);

  Tape& tape_;
  Dice& dice_;
  std::uint64_t last_reference_ = 0;
  std::uint64_t last_match_ = 0;
  std::uint16_t last_traded_ = 0;
};

}  // namespace penstock::feedgen
