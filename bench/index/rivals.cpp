#include "bench/index/rivals.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <set>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/index/rivals.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace penstock::bench::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kPrefetched = 32;

HWY_INLINE std::uint32_t* scan_blocks(std::span<const Kernel::Block> blocks, const Quote& quote,
                                      std::uint32_t* found) {
  const hn::CappedTag<std::uint32_t, Kernel::kRowsInBlock> lanes;
  const auto price = hn::Set(lanes, quote.price);
  const auto shares = hn::Set(lanes, quote.shares);
  const auto traits =
      hn::Set(lanes, Kernel::venue_bit(quote.attribution) | Kernel::side_bit(quote.side));
  for (const Kernel::Block& block : blocks) {
    for (std::size_t i = 0; i < Kernel::kRowsInBlock; i += hn::Lanes(lanes)) {
      const auto fails = hn::Or(hn::Gt(hn::Sub(price, hn::Load(lanes, &block.price_low[i])),
                                       hn::Load(lanes, &block.price_width[i])),
                                hn::Lt(shares, hn::Load(lanes, &block.least_shares[i])));
      const auto is_welcome =
          hn::Eq(hn::And(traits, hn::Load(lanes, &block.refuses[i])), hn::Zero(lanes));
      found += hn::CompressStore(hn::Load(lanes, &block.id[i]), hn::AndNot(fails, is_welcome),
                                 lanes, found);
    }
  }
  return found;
}

std::size_t scan_quotes(const Kernel::Symbol* symbols, const Kernel::Block* blocks,
                        std::span<const Quote> quotes, std::uint32_t* first) {
  std::uint32_t* found = first;
  std::array<std::span<const Kernel::Block>, kPrefetched> lists;
  for (; !quotes.empty(); quotes = quotes.subspan(kPrefetched)) {
    for (std::size_t i = 0; i < kPrefetched; ++i)
      __builtin_prefetch(&symbols[Kernel::home_of(quotes[i].stock)]);
    for (std::size_t i = 0; i < kPrefetched; ++i) {
      std::size_t place = Kernel::home_of(quotes[i].stock);
      while (symbols[place].name != quotes[i].stock && symbols[place].name != 0)
        place = (place + 1) % (1 << Kernel::kTableBits);
      lists[i] = {blocks + symbols[place].first, symbols[place].blocks};
      const auto* lines = reinterpret_cast<const std::array<char, 64>*>(lists[i].data());
      for (std::size_t line = 0; line < 5; ++line) __builtin_prefetch(lines + line);
    }
    for (std::size_t i = 0; i < kPrefetched; ++i) found = scan_blocks(lists[i], quotes[i], found);
  }
  return found - first;
}

}  // namespace penstock::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace penstock::bench {

HWY_EXPORT(scan_quotes);

namespace {

using enum Alert::Shape;

/// By symbol, the positions of its subscriptions.
std::map<std::uint64_t, std::vector<std::uint32_t>> by_symbol(const Quotes& quotes) {
  std::map<std::uint64_t, std::vector<std::uint32_t>> lists;
  for (std::uint32_t id = 0; id < static_cast<std::uint32_t>(quotes.subscriptions.size()); ++id) {
    const std::vector<std::string>& symbols = quotes.subscriptions[id].symbols;
    for (const std::string& symbol : std::set(symbols.begin(), symbols.end()))
      lists[as_word(symbol)].push_back(id);
  }
  return lists;
}

void write_row(Kernel::Block& block, std::size_t row, const Alert& alert) {
  constexpr std::uint32_t kAllVenues = 0xFFFF;
  std::uint32_t low = 0;
  std::uint32_t high = UINT32_MAX;
  block.least_shares[row] = 0;
  block.refuses[row] = 0;
  if (alert.shape == kAboveAndLarge) {
    low = alert.low + 1;
    block.least_shares[row] = alert.shares;
  } else if (alert.shape == kBandAndSide) {
    low = alert.low;
    high = alert.high;
    block.refuses[row] = Kernel::side_bit(alert.side == 'B' ? 'S' : 'B');
  } else if (alert.shape == kVenueAndLarge) {
    block.least_shares[row] = alert.shares + 1;
    block.refuses[row] = kAllVenues & ~Kernel::venue_bit(venue_named(alert.venue));
  } else {
    low = alert.high + 1;
    high = alert.low - 1;
  }
  block.price_low[row] = low;
  block.price_width[row] = high - low;
}

}  // namespace

std::uint64_t as_word(std::string_view symbol) {
  std::array<char, 8> padded{' ', ' ', ' ', ' ', ' ', ' ', ' ', ' '};
  symbol.copy(padded.data(), padded.size());
  return std::bit_cast<std::uint64_t>(padded);
}

std::uint32_t venue_named(std::array<char, 4> name) {
  return std::ranges::find(kVenues, std::string_view{name.data(), name.size()}) - kVenues.begin();
}

PlainMatcher::PlainMatcher(const Quotes& quotes) {
  for (const auto& [symbol, ids] : by_symbol(quotes)) {
    for (const std::uint32_t id : ids) {
      const Alert& alert = quotes.subscriptions[id].alert;
      by_symbol_[symbol].push_back({alert.shape, alert.side, venue_named(alert.venue), alert.low,
                                    alert.high, alert.shares, id});
    }
  }
}

std::size_t PlainMatcher::match(std::span<const Quote> quotes, Found& found) const {
  const auto passes = [](const Listed& alert, const Quote& quote) {
    switch (alert.shape) {
      case kAboveAndLarge: return quote.price > alert.low && quote.shares >= alert.shares;
      case kBandAndSide:
        return quote.price >= alert.low && quote.price <= alert.high && quote.side == alert.side;
      case kVenueAndLarge: return quote.attribution == alert.venue && quote.shares > alert.shares;
      case kOutsideBand: break;
    }
    return quote.price < alert.low || quote.price > alert.high;
  };
  std::size_t count = 0;
  for (const Quote& quote : quotes) {
    const auto listed = by_symbol_.find(quote.stock);
    if (listed == by_symbol_.end()) continue;
    for (const Listed& alert : listed->second) {
      if (passes(alert, quote)) found[count++] = alert.id;
    }
  }
  return count;
}

Kernel::Kernel(const Quotes& quotes) {
  Block nobody{};
  nobody.refuses.fill(UINT32_MAX);
  for (const auto& [symbol, ids] : by_symbol(quotes)) {
    std::size_t place = home_of(symbol);
    while (symbols_[place].name != 0) place = (place + 1) % symbols_.size();
    const std::size_t first = blocks_.size();
    blocks_.resize(first + (ids.size() + kRowsInBlock - 1) / kRowsInBlock, nobody);
    symbols_[place] = {symbol, static_cast<std::uint32_t>(first),
                       static_cast<std::uint32_t>(blocks_.size() - first)};
    for (std::size_t i = 0; i < ids.size(); ++i) {
      Block& block = blocks_[first + i / kRowsInBlock];
      write_row(block, i % kRowsInBlock, quotes.subscriptions[ids[i]].alert);
      block.id[i % kRowsInBlock] = ids[i];
    }
  }
}

std::size_t Kernel::match(std::span<const Quote> quotes, Found& found) const {
  return HWY_DYNAMIC_DISPATCH(scan_quotes)(symbols_.data(), blocks_.data(), quotes, found.data());
}

}  // namespace penstock::bench
#endif
