#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "bench/quotes.h"

/// Two other ways to match the quotes workload. They know its four shapes when they are compiled,
/// cannot be changed, and only list the subscriptions that match.
namespace penstock::bench {

/// An event that needs no decoding. All three matchers read it as it lies.
struct Quote {
  std::uint64_t stock = 0;  ///< eight characters
  std::uint32_t price = 0;
  std::uint32_t shares = 0;
  std::uint32_t attribution = 0;  ///< a position in `kVenues`
  char side = 'B';
};

/// Positions in `Quotes::subscriptions`, with room for all that one call can find.
using Found = std::vector<std::uint32_t>;
inline constexpr std::size_t kQuotesAtOnce = 256;

/// A hash map on the symbol, then a loop that tests each filter as written.
class PlainMatcher {
 public:
  explicit PlainMatcher(const Quotes& quotes);

  /// Returns how many it found.
  std::size_t match(std::span<const Quote> quotes, Found& found) const;

 private:
  struct Listed {
    Alert::Shape shape;
    char side;
    std::uint32_t venue;
    std::uint32_t low;
    std::uint32_t high;
    std::uint32_t shares;
    std::uint32_t id;
  };

  std::unordered_map<std::uint64_t, std::vector<Listed>> by_symbol_;
};

/// Rows of 20 bytes, in columns, tested a vector at a time and prefetched over bursts of 32.
class Kernel {
 public:
  static constexpr std::size_t kRowsInBlock = 16;

  struct alignas(64) Block {
    using Column = std::array<std::uint32_t, kRowsInBlock>;

    Column price_low;  ///< passes if `price - price_low <= price_width`, which may wrap
    Column price_width;
    Column least_shares;
    Column refuses;  ///< a bit for each venue and side
    Column id;
  };

  struct Symbol {
    std::uint64_t name = 0;
    std::uint32_t first = 0;
    std::uint32_t blocks = 0;
  };

  static constexpr unsigned kTableBits = 15;
  static std::size_t home_of(std::uint64_t name) {
    return name * 0x9E37'79B9'7F4A'7C15U >> (64 - kTableBits);
  }
  static std::uint32_t venue_bit(std::uint32_t venue) { return 1U << venue; }
  static std::uint32_t side_bit(char side) { return side == 'B' ? 1U << 16 : 1U << 17; }

  explicit Kernel(const Quotes& quotes);

  std::size_t match(std::span<const Quote> quotes, Found& found) const;

 private:
  std::vector<Symbol> symbols_{std::size_t{1} << kTableBits};
  std::vector<Block> blocks_;
};

std::uint64_t as_word(std::string_view symbol);
std::uint32_t venue_named(std::array<char, 4> name);

}  // namespace penstock::bench
