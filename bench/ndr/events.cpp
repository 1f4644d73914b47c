#include "bench/ndr/events.h"

#include <algorithm>
#include <random>

namespace penstock::bench {

using namespace ndr::shapes;

Shape Quote::shape() {
  return record({{"symbol", text(8)},
                 {"time", unsigned_int(8)},
                 {"bid", signed_int(8)},
                 {"ask", signed_int(8)},
                 {"bid_size", unsigned_int(4)},
                 {"ask_size", unsigned_int(4)},
                 {"venue", unsigned_int(4)},
                 {"flags", unsigned_int(4)}});
}

Shape Curve::shape() { return record({{"time", unsigned_int(8)}, {"points", sequence(real(8))}}); }

bool operator==(const Curve& a, const Curve& b) {
  return a.time == b.time &&
         std::equal(a.points, a.points + a.length, b.points, b.points + b.length);
}

constexpr std::uint64_t kOpening = 1'700'000'000'000'000'000;

std::vector<Quote> some_quotes() {
  std::mt19937 random{1};
  const auto up_to = [&](std::uint32_t most) {
    return static_cast<std::uint32_t>(1 + random() % most);
  };
  std::vector<Quote> quotes(kQuotes);
  for (Quote& quote : quotes) {
    std::generate_n(quote.symbol.begin(), 4, [&] { return static_cast<char>('@' + up_to(26)); });
    quote.time = kOpening + random();
    quote.bid = up_to(5'000'000);
    quote.ask = quote.bid + up_to(1'000);
    quote.bid_size = up_to(10'000);
    quote.ask_size = up_to(10'000);
    quote.venue = up_to(16);
    quote.flags = up_to(255);
  }
  return quotes;
}

Curve some_curve() {
  static const std::vector<double> points = [] {
    std::mt19937 random{1};
    std::vector<double> all(kPoints);
    std::ranges::generate(all, [&] { return std::generate_canonical<double, 53>(random); });
    return all;
  }();
  return {kOpening, points.data(), kPoints};
}

std::vector<std::byte> joined(std::span<const Bytes> pieces) {
  std::vector<std::byte> event;
  for (const Bytes piece : pieces) event.insert(event.end(), piece.begin(), piece.end());
  return event;
}

}  // namespace penstock::bench
