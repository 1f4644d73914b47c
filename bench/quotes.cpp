#include "bench/quotes.h"

#include <fmt/format.h>

#include <cmath>
#include <random>
#include <set>

#include "tests/support/events.h"
#include "tests/support/ring_appliance.h"

namespace penstock::bench {
namespace {

constexpr std::size_t kEventsInPacket = 34;
constexpr double kMaxShares = 10'000;

class Market {
 public:
  Market() {
    std::set<std::string> taken;
    std::vector<double> weights;
    while (listings_.size() < kSymbols) {
      std::string symbol(3 + below(2), ' ');
      for (char& letter : symbol) letter = static_cast<char>('A' + below(26));
      if (!taken.insert(symbol).second) continue;
      listings_.push_back({symbol, 50'000 + fraction() * 4'950'000});
      weights.push_back(1.0 / static_cast<double>(listings_.size()));
    }
    zipf_ = {weights.begin(), weights.end()};
  }

  std::string event(std::int64_t order) {
    const std::size_t symbol = zipf_(random_);
    return support::encode(support::itch(), 'F',
                           {{"locate", static_cast<std::int64_t>(symbol + 1)},
                            {"order_ref", order},
                            {"side", below(2) == 0 ? "B" : "S"},
                            {"shares", shares_at(fraction())},
                            {"stock", listings_[symbol].symbol},
                            {"price", listings_[symbol].price_at(fraction())},
                            {"attribution", kVenues.at(below(kVenues.size()))}});
  }

  Quotes::Subscription subscription() {
    const Listing& listing = listings_[below(kSymbols)];
    const double passes = 0.01 + 0.01 * fraction();
    Quotes::Subscription result{{listing.symbol},
                                {.stream = static_cast<std::uint32_t>(below(kStreams))}};
    Alert& alert = result.alert;
    if (const std::size_t share = below(100); share < 40) {
      alert.shape = Alert::Shape::kAboveAndLarge;
      alert.low = listing.price_at(1 - std::sqrt(passes));
      alert.shares = shares_at(1 - std::sqrt(passes));
    } else if (share < 70) {
      const double start = fraction() * (1 - 2 * passes);
      alert.shape = Alert::Shape::kBandAndSide;
      alert.low = listing.price_at(start);
      alert.high = listing.price_at(start + 2 * passes);
      alert.side = below(2) == 0 ? 'B' : 'S';
    } else if (share < 90) {
      alert.shape = Alert::Shape::kVenueAndLarge;
      while (result.symbols.size() < 4) result.symbols.push_back(listings_[below(kSymbols)].symbol);
      kVenues.at(below(kVenues.size())).copy(alert.venue.data(), alert.venue.size());
      alert.shares = shares_at(1 - kVenues.size() * passes);
    } else {
      alert.shape = Alert::Shape::kOutsideBand;
      alert.low = listing.price_at(passes / 2);
      alert.high = listing.price_at(1 - passes / 2);
    }
    return result;
  }

 private:
  struct Listing {
    std::string symbol;
    double base = 0;

    [[nodiscard]] std::uint32_t price_at(double quantile) const {
      return static_cast<std::uint32_t>(base * (0.95 + 0.1 * quantile));
    }
  };

  static std::uint32_t shares_at(double quantile) {
    return 1 + static_cast<std::uint32_t>(kMaxShares * quantile);
  }
  std::size_t below(std::size_t bound) { return random_() % bound; }
  double fraction() { return std::uniform_real_distribution{}(random_); }

  std::mt19937_64 random_{1};
  std::vector<Listing> listings_;
  std::discrete_distribution<std::size_t> zipf_;
};

std::string dollars(std::uint32_t ticks) {
  return fmt::format("{}.{:04}", ticks / 10'000, ticks % 10'000);
}

}  // namespace

std::string Quotes::Subscription::filter() const {
  const std::string low = dollars(alert.low);
  const std::string high = dollars(alert.high);
  switch (alert.shape) {
    case Alert::Shape::kAboveAndLarge:
      return fmt::format("stock == '{}' && price > {} && shares >= {}", symbols[0], low,
                         alert.shares);
    case Alert::Shape::kBandAndSide:
      return fmt::format("stock == '{}' && price between {} and {} && side == '{}'", symbols[0],
                         low, high, alert.side);
    case Alert::Shape::kVenueAndLarge:
      return fmt::format("stock in ('{}') && attribution == '{}' && shares > {}",
                         fmt::join(symbols, "', '"), fmt::join(alert.venue, ""), alert.shares);
    case Alert::Shape::kOutsideBand: break;
  }
  return fmt::format("stock == '{}' && (price < {} || price > {})", symbols[0], low, high);
}

Quotes make_quotes(std::size_t subscriptions, std::size_t packets) {
  Market market;
  Quotes quotes;
  std::vector<std::string> events(kEventsInPacket);
  while (quotes.packets.size() < packets) {
    for (std::string& event : events) {
      event = market.event(static_cast<std::int64_t>(++quotes.events));
    }
    quotes.packets.push_back(support::mold(1, events));
  }
  while (quotes.subscriptions.size() < subscriptions) {
    quotes.subscriptions.push_back(market.subscription());
  }
  return quotes;
}

plant::Change plant_for(const Quotes& quotes) {
  plant::Change change{.add_channels = {support::itch_channel()}};
  for (const Quotes::Subscription& subscription : quotes.subscriptions) {
    change.put_subscriptions.push_back({.name = std::to_string(change.put_subscriptions.size()),
                                        .channel = change.add_channels.front().name,
                                        .filter = subscription.filter(),
                                        .to = support::desk(subscription.alert.stream)});
  }
  return change;
}

}  // namespace penstock::bench
