#include "feedgen/day.h"

#include <span>

#include "feedgen/order_flow.h"

namespace penstock::feedgen {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kEventsForEachSymbol = 500;
constexpr std::uint64_t kMaxDefaultSymbols = 8'000;
constexpr std::size_t kAuctionedSymbols = 20;

/// The timetable of a day. It is eventful, so that every type of message has its occasion.
class Exchange {
 public:
  /// `flow_events` are spread over the day, on top of the timetable's own.
  Exchange(const Day& day, std::uint64_t flow_events, const Sink& sink)
      : dice_{day.seed},
        listings_{make_listings(day.symbols.value_or(std::clamp<std::uint64_t>(
                                    day.events / kEventsForEachSymbol, 1, kMaxDefaultSymbols)),
                                dice_)},
        popularity_{listings_.size()},
        tape_{sink},
        flow_events_{flow_events} {}

  Result<> run() {
    system_event(3h + 5min, 'O');
    publish_directory();
    system_event(4h, 'S');
    announce_new_listing(listings_.back());
    trade_until(9h + 28min, 3);
    publish_imbalances('O');
    trade_until(9h + 30min, 4);
    system_event(9h + 30min, 'Q');
    cross('O');
    trade_until(10h, 18);
    flow_.break_last_trade();
    trade_until(11h, 35);
    pause(listings_.front(), 11h + 5min, 36);
    trade_until(13h, 55);
    halt_for_operations(listings_.back(), 13h + 10min, 56);
    trade_until(14h, 64);
    trip_circuit_breaker();
    trade_until(15h + 50min, 91);
    publish_imbalances('C');
    trade_until(16h, 99);
    system_event(16h, 'M');
    cross('C');
    trade_until(20h, 100);
    system_event(20h, 'E');
    system_event(20h + 5min, 'C');
    return tape_.result();
  }

 private:
  /// Trades until `end`, by when `percent` of the day's flow has passed.
  void trade_until(Duration end, std::uint64_t percent) {
    const std::uint64_t goal = flow_events_ * percent / 100;
    for (; flow_done_ < goal && tape_.result(); ++flow_done_) {
      // Events come in bursts: the step averages its even share, but is mostly far shorter.
      const std::uint64_t even = (end - tape_.now()).count() / (goal - flow_done_ + 1);
      const Duration step{dice_.below(dice_.one_in(8) ? 15 * even + 1 : even / 7 + 1)};
      tape_.advance_to(std::min(tape_.now() + step, end));
      flow_.step(listings_[popularity_.pick(dice_)]);
    }
    tape_.advance_to(end);
  }

  void system_event(Duration time, char code) {
    tape_.advance_to(time);
    tape_.print(tape_.begin('S').letter(code));
  }

  void publish_directory() {
    std::vector<const Listing*> by_locate(listings_.size());
    for (const Listing& listing : listings_) by_locate[listing.locate - 1] = &listing;
    for (const Listing* listing : by_locate) {
      Message message = about('R', *listing).letter(dice_.one_of("QQGSNP")).letter('N').u32(100);
      tape_.print(
          message.text("NCZ PNN", 7).letter(dice_.one_of("122")).letter('N').u32(0).letter('N'));
    }
    for (const Listing* listing : by_locate) {
      trading_action(*listing, 'T', "");
      tape_.print(about('Y', *listing).letter('0'));
    }
    for (const Listing& listing : auctioned()) {
      tape_.print(
          tape_.begin('L', listing.locate).text("ALFA", 4).stock(listing.symbol).text("YNA", 3));
    }
    constexpr std::uint64_t kIndexPercent = 47'0000'0000;  // 1% of 4,700, with eight decimals
    tape_.print(
        tape_.begin('V').u64(93 * kIndexPercent).u64(87 * kIndexPercent).u64(80 * kIndexPercent));
  }

  void announce_new_listing(const Listing& listing) {
    constexpr std::chrono::seconds kRelease = 9h + 30min;
    const Price price = listing.fair;
    tape_.print(about('K', listing).u32(kRelease.count()).letter('A').u32(price));
    Message message = about('O', listing).letter('Y').u32(price / 5 * 4).u32(price / 5 * 9);
    message.u32(price).u64(tape_.now().count());
    tape_.print(message.u32(price - price / 10).u32(price + price / 10));
  }

  void publish_imbalances(char cross_type) {
    for (const Listing& listing : auctioned()) {
      Message message = tape_.begin('I', listing.locate).u64(100 * dice_.skewed(20'000));
      message.u64(100 + 100 * dice_.skewed(2'000)).letter(dice_.one_of("BS")).stock(listing.symbol);
      message.u32(listing.fair + kCent).u32(listing.fair).u32(listing.fair);
      tape_.print(message.letter(cross_type).letter('L'));
    }
  }

  void cross(char cross_type) {
    for (const Listing& listing : auctioned()) flow_.cross(listing, cross_type);
  }

  /// A limit-up, limit-down pause, which ends in an auction.
  void pause(Listing& listing, Duration end, std::uint64_t percent) {
    const Price price = listing.fair;
    trading_action(listing, 'P', "LUDP");
    tape_.print(
        about('J', listing).u32(price).u32(price + price / 20).u32(price - price / 20).u32(0));
    trade_without(listing, end, percent);
    trading_action(listing, 'T', "");
    flow_.cross(listing, 'H');
  }

  void halt_for_operations(Listing& listing, Duration end, std::uint64_t percent) {
    tape_.print(about('h', listing).letter('Q').letter('H'));
    trade_without(listing, end, percent);
    tape_.print(about('h', listing).letter('Q').letter('T'));
  }

  void trip_circuit_breaker() {
    tape_.print(tape_.begin('W').letter('1'));
    tape_.advance_to(tape_.now() + 15min);
  }

  void trade_without(Listing& listing, Duration end, std::uint64_t percent) {
    listing.halted = true;
    trade_until(end, percent);
    listing.halted = false;
  }

  void trading_action(const Listing& listing, char state, std::string_view reason) {
    tape_.print(about('H', listing).letter(state).letter(' ').text(reason, 4));
  }

  [[nodiscard]] Message about(char type, const Listing& listing) const {
    return tape_.begin(type, listing.locate).stock(listing.symbol);
  }

  [[nodiscard]] std::span<const Listing> auctioned() const {
    return std::span{listings_}.first(std::min(listings_.size(), kAuctionedSymbols));
  }

  Dice dice_;
  std::vector<Listing> listings_;
  Zipf popularity_;
  Tape tape_;
  OrderFlow flow_{tape_, dice_};
  std::uint64_t flow_events_;
  std::uint64_t flow_done_ = 0;
};

/// The events that are left for order flow. A rehearsal without any counts the timetable's own.
Result<std::uint64_t> flow_events_of(const Day& day) {
  if (day.events > kMaxEvents) return fail("a day has at most {} events", kMaxEvents);
  if (day.symbols && (*day.symbols < 1 || *day.symbols > kMaxSymbols)) {
    return fail("a day has 1 to {} symbols", kMaxSymbols);
  }
  std::uint64_t fixed = 0;
  const Sink count = [&](Bytes) {
    ++fixed;
    return Result<>{};
  };
  TRY(Exchange{day, 0, count}.run());
  if (day.events < fixed) {
    return fail("{} events are too few: the directory and the timetable take {}", day.events,
                fixed);
  }
  return day.events - fixed;
}

}  // namespace

Result<> check(const Day& day) {
  TRY(flow_events_of(day));
  return {};
}

Result<> generate(const Day& day, const Sink& sink) {
  TRY_ASSIGN(const std::uint64_t flow_events, flow_events_of(day));
  return Exchange{day, flow_events, sink}.run();
}

}  // namespace penstock::feedgen
