// What it costs to make a flat struct ready to send, at 100 bytes and at 100 kB.

#include "bench/race.h"
#include "schemas/ndr/encoder.h"
#include "tests/support/formats.h"
#include "tests/support/must.h"

namespace penstock::bench {
namespace {

using namespace ndr::shapes;

class Sender {
 public:
  explicit Sender(std::uint32_t size)
      : object_(size / sizeof(float)),
        encoder_{must(ndr::Encoder::make(
            format_of(record({{"values", array(real(sizeof(float)), size / sizeof(float))}}))))} {}

  /// Gives how many bytes there are to send.
  std::size_t prepare() {
    const Result<std::span<const Bytes>> pieces = encoder_.encode(object_.data());
    std::size_t size = 0;
    for (const Bytes piece : pieces.value_or(std::span<const Bytes>{})) size += piece.size();
    return size;
  }

 private:
  std::vector<float> object_;
  ndr::Encoder encoder_;
};

void ndr_prepare(benchmark::State& state) {
  Sender small{100};
  Sender large{100'000};
  if (small.prepare() != 100 || large.prepare() != 100'000) {
    return state.SkipWithError("the events are not whole");
  }
  const auto [small_ns, large_ns] = race(
      state, 10'000, [&](std::size_t) { return small.prepare(); },
      [&](std::size_t) { return large.prepare(); });
  state.counters = {
      {"small_ns", small_ns}, {"large_ns", large_ns}, {"large_over_small", large_ns / small_ns}};
}

BENCHMARK(ndr_prepare)->Iterations(kLaps);

}  // namespace
}  // namespace penstock::bench
