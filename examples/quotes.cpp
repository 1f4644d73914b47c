// Publishes a few quotes, and prints those that pass its own filter.
//
//   penctl schema add quote.idl
//   penctl channel add quotes --schema md::Quote
//   c++ quotes.cpp $(pkg-config --cflags --libs penstock) -o quotes && ./quotes
#include <cstdint>
#include <iostream>
#include <penstock.hpp>

enum class Side : std::uint8_t { kBuy, kSell };

// This program's own layout. Fields are paired with the schema's by name.
struct Quote {
  penstock::Decimal<4> price;
  std::uint32_t size = 0;
  Side side = Side::kBuy;
  penstock::String symbol;
};
PENSTOCK_DESCRIBE(Quote, "md::Quote", PENSTOCK_MEMBER(price), PENSTOCK_MEMBER(size),
                  PENSTOCK_MEMBER(side), PENSTOCK_MEMBER(symbol));

// A subscriber may leave fields out.
struct Price {
  penstock::String symbol;
  penstock::Decimal<4> price;
};
PENSTOCK_DESCRIBE(Price, "md::Quote", PENSTOCK_MEMBER(symbol), PENSTOCK_MEMBER(price));

int main() try {
  penstock::Subscriber<Price> subscriber{{"quotes", "side == SELL && size >= 100"}};

  penstock::Publisher<Quote> publisher{"quotes"};
  publisher.publish({{1502500}, 300, Side::kBuy, "AAPL"});
  publisher.publish({{1502600}, 200, Side::kSell, "AAPL"});
  publisher.publish({{4101000}, 50, Side::kSell, "MSFT"});
  publisher.publish({{4101500}, 100, Side::kSell, "MSFT"});
  publisher.flush();

  int left = 2;
  subscriber.run(
      [&](const Price& offer) {
        std::cout << offer.symbol.view() << " offered at " << offer.price.to_double() << '\n';
        return --left > 0;
      },
      [](const penstock::Delivery<Price>& news) { std::cerr << news.message << '\n'; });
} catch (const penstock::Exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
