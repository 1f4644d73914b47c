// The index against the plain baseline and the hand-tuned kernel, on the quotes workload.

#include <fmt/format.h>
#include <hwy/targets.h>

#include <numeric>

#include "bench/index/indexed.h"
#include "bench/index/rivals.h"
#include "bench/race.h"
#include "wire/moldudp64.h"

namespace penstock::bench {
namespace {

// 260,000 events: too many for a branch predictor to learn.
constexpr std::size_t kPacketsOfQuotes = 7'680;

std::string quote_idl() {
  return fmt::format(
      "enum Venue {{ {} }};"
      "struct Event {{ char stock[8]; @decimal(4) uint32 price; uint32 shares; Venue attribution; "
      "char side; }};",
      fmt::join(kVenues, ", "));
}

std::vector<Quote> decoded(const Quotes& quotes) {
  std::vector<Quote> all;
  std::vector<Bytes> room(wire::moldudp64::kMaxEvents);
  for (const std::string& packet : quotes.packets) {
    const auto parsed = wire::moldudp64::parse(bytes_of(packet),
                                               std::span<Bytes, wire::moldudp64::kMaxEvents>{room});
    for (const Bytes add : parsed.value().events) {
      all.push_back({.stock = as_word(text_of(add.subspan(24, 8))),
                     .price = load_big<std::uint32_t>(&add[32]),
                     .shares = load_big<std::uint32_t>(&add[20]),
                     .attribution = venue_named(std::bit_cast<std::array<char, 4>>(
                         load<std::uint32_t>(&add[36], std::endian::native))),
                     .side = static_cast<char>(add[19])});
    }
  }
  return all;
}

std::vector<std::string> filters_of(const Quotes& quotes) {
  std::vector<std::string> filters(quotes.subscriptions.size());
  std::ranges::transform(quotes.subscriptions, filters.begin(), &Quotes::Subscription::filter);
  return filters;
}

void match_quotes(benchmark::State& state, std::int64_t instruction_set) {
  if ((hwy::SupportedTargets() & instruction_set) == 0)
    return state.SkipWithError("this processor lacks the instructions");
  const Quotes workload = make_quotes(static_cast<std::size_t>(state.range(0)), kPacketsOfQuotes);
  const std::vector<Quote> quotes = decoded(workload);
  const std::vector<Bytes> bytes = bytes_of_each(quotes);
  Indexed index{quote_idl(), filters_of(workload)};
  const PlainMatcher plain{workload};
  const Kernel kernel{workload};

  hwy::SetSupportedTargetsForTest(instruction_set);
  Found found(1 << 20);
  const std::size_t calls = quotes.size() / kQuotesAtOnce;
  const auto by_index = [&](std::size_t call) {
    return index.match(std::span{bytes}.subspan(call * kQuotesAtOnce, kQuotesAtOnce));
  };
  const auto by = [&](const auto& rival) {
    return [&](std::size_t call) {
      return rival.match(std::span{quotes}.subspan(call * kQuotesAtOnce, kQuotesAtOnce), found);
    };
  };
  const auto counts_by = [&](auto rival) {
    std::vector<std::uint64_t> counts(workload.subscriptions.size());
    for (std::size_t call = 0; call < calls; ++call) {
      for (const std::uint32_t id : std::span{found}.first(rival(call))) ++counts[id];
    }
    return counts;
  };
  for (std::size_t call = 0; call < calls; ++call) by_index(call);
  const std::vector<std::uint64_t> counts = index.matches();
  if (counts != counts_by(by(plain)) || counts != counts_by(by(kernel))) {
    state.SkipWithError("the three do not match the same");
  } else {
    const auto [ours, baseline, tuned] = race(state, calls, by_index, by(plain), by(kernel));
    state.counters = {{"index_ns", ours / kQuotesAtOnce},
                      {"baseline_ns", baseline / kQuotesAtOnce},
                      {"kernel_ns", tuned / kQuotesAtOnce},
                      {"times_baseline", baseline / ours},
                      {"cost_over_kernel", ours / tuned},
                      {"matches", std::accumulate(counts.begin(), counts.end(), 0.0) /
                                      static_cast<double>(quotes.size())}};
  }
  hwy::SetSupportedTargetsForTest(0);
}

void at_each_size(benchmark::internal::Benchmark* each) {
  each->ArgName("subscriptions")
      ->Arg(100'000)
      ->Arg(1'000'000)
      ->Iterations(11)
      ->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(match_quotes, avx512, HWY_AVX3)->Apply(at_each_size);
BENCHMARK_CAPTURE(match_quotes, avx2, HWY_AVX2)->Apply(at_each_size);
BENCHMARK_CAPTURE(match_quotes, scalar, HWY_SCALAR | HWY_EMU128)->Apply(at_each_size);

}  // namespace
}  // namespace penstock::bench
