#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "feedgen/dice.h"
#include "feedgen/tape.h"

namespace penstock::feedgen {

struct Order {
  std::uint64_t reference = 0;
  Price price = 0;
  std::uint32_t shares = 0;
};

/// The resting orders of one side of a book. The last is the next to trade.
struct Side {
  char letter;
  std::vector<Order> orders;
};

struct Listing {
  std::string symbol;
  std::uint16_t locate = 0;
  Price fair = 0;  ///< wanders, and new orders gather around it
  bool halted = false;
  Side bids{'B'};
  Side asks{'S'};
};

/// The busiest first. Locates follow the alphabet, as Nasdaq's do.
std::vector<Listing> make_listings(std::size_t count, Dice& dice);

}  // namespace penstock::feedgen
