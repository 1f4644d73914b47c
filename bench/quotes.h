#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "plant/plant.h"

/// The quotes workload, as ITCH attributed adds: `stock` is the symbol, `shares` the size and
/// `attribution` the venue. docs/performance.md describes it. Small changes move every figure.
namespace penstock::bench {

inline constexpr std::size_t kSymbols = 8'000;
inline constexpr std::uint32_t kStreams = 100;
inline constexpr std::array<std::string_view, 16> kVenues{
    "AMEX", "ARCA", "BATS", "BATY", "CHIX", "EDGA", "EDGX", "EPRL",
    "IEXG", "LTSE", "MEMX", "NSDQ", "NYSE", "PHLX", "XBOS", "XCIS"};

/// A subscription that passes 1 to 2% of its symbols' events.
struct Alert {
  enum class Shape : std::uint8_t { kAboveAndLarge, kBandAndSide, kVenueAndLarge, kOutsideBand };

  Shape shape = Shape::kAboveAndLarge;
  char side = 'B';
  std::array<char, 4> venue{};
  std::uint32_t low = 0;  ///< prices are in ticks of 0.0001
  std::uint32_t high = 0;
  std::uint32_t shares = 0;
  std::uint32_t stream = 0;
};

struct Quotes {
  struct Subscription {
    std::vector<std::string> symbols;
    Alert alert;

    [[nodiscard]] std::string filter() const;
  };

  std::vector<Subscription> subscriptions;
  std::vector<std::string> packets;  ///< MoldUDP64, each as full as a 1500-byte MTU allows
  std::size_t events = 0;
};

Quotes make_quotes(std::size_t subscriptions, std::size_t packets);

/// The change that adds an ITCH channel with all the subscriptions.
plant::Change plant_for(const Quotes& quotes);

}  // namespace penstock::bench
