#include "feedgen/listing.h"

#include <array>
#include <map>

namespace penstock::feedgen {
namespace {

struct Familiar {
  std::string_view symbol;
  Price dollars;
};

constexpr std::array<Familiar, 12> kFamiliar{{{"AAPL", 190},
                                              {"SPY", 470},
                                              {"NVDA", 480},
                                              {"MSFT", 370},
                                              {"TSLA", 240},
                                              {"QQQ", 400},
                                              {"AMZN", 150},
                                              {"AMD", 130},
                                              {"INTC", 45},
                                              {"F", 12},
                                              {"BRK.B", 360},
                                              {"ZVZZT", 10}}};

Listing invent_listing(Dice& dice) {
  Listing listing;
  listing.symbol.resize(dice.one_in(4) ? 3 : 4);
  for (char& letter : listing.symbol) letter = static_cast<char>('A' + dice.below(26));
  listing.fair = 2 * kDollar + dice.skewed(40'000) * kCent;
  return listing;
}

}  // namespace

std::vector<Listing> make_listings(std::size_t count, Dice& dice) {
  std::vector<Listing> listings;
  std::map<std::string, std::size_t> ranks;
  while (listings.size() < count) {
    const std::size_t rank = listings.size();
    Listing listing = rank < kFamiliar.size()
                          ? Listing{.symbol = std::string{kFamiliar[rank].symbol},
                                    .fair = kFamiliar[rank].dollars * kDollar}
                          : invent_listing(dice);
    if (ranks.emplace(listing.symbol, rank).second) listings.push_back(std::move(listing));
  }
  std::uint16_t locate = 0;
  for (const auto& [symbol, rank] : ranks) listings[rank].locate = ++locate;
  return listings;
}

}  // namespace penstock::feedgen
