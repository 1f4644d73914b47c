// Converting from a big-endian sender: generated code, the interpreter, and C++ written for the
// one layout. That C++ is inlined into its loop, and makes the checks that the converter makes.

#include "bench/ndr/events.h"
#include "bench/race.h"
#include "schemas/ndr/converter.h"
#include "schemas/ndr/encoder.h"
#include "tests/support/must.h"

namespace penstock::bench {
namespace {

using ndr::Converter;

class QuoteByHand {
 public:
  const Quote* convert(Bytes event) {
    if (event.size() < sizeof(Quote)) return nullptr;
    const std::byte* from = event.data();
    std::memcpy(quote_.symbol.data(), from, quote_.symbol.size());
    quote_.time = load_big<std::uint64_t>(from + 8);
    quote_.bid = static_cast<std::int64_t>(load_big<std::uint64_t>(from + 16));
    quote_.ask = static_cast<std::int64_t>(load_big<std::uint64_t>(from + 24));
    quote_.bid_size = load_big<std::uint32_t>(from + 32);
    quote_.ask_size = load_big<std::uint32_t>(from + 36);
    quote_.venue = load_big<std::uint32_t>(from + 40);
    quote_.flags = load_big<std::uint32_t>(from + 44);
    return &quote_;
  }

 private:
  Quote quote_{};
};

class CurveByHand {
 public:
  const Curve* convert(Bytes event) {
    if (event.size() < sizeof(Curve)) return nullptr;
    const auto offset = load_big<std::uint64_t>(event.data() + 8);
    const auto length = load_big<std::uint32_t>(event.data() + 16);
    if (offset > event.size() || length > (event.size() - offset) / sizeof(double)) return nullptr;
    points_.resize(length);
    const std::byte* from = event.data() + offset;
    for (double& point : points_) {
      point = std::bit_cast<double>(load_big<std::uint64_t>(from));
      from += sizeof(double);
    }
    curve_ = {load_big<std::uint64_t>(event.data()), points_.data(), length};
    return &curve_;
  }

 private:
  Curve curve_{};
  std::vector<double> points_;
};

Converter converter_for(const ndr::FormatPtr& from, const ndr::FormatPtr& to,
                        Converter::Output output, Converter::Engine engine = {}) {
  return must(Converter::make({*from, "the sender"}, {*to, "the receiver"}, output, engine));
}

/// `kCount` is how many objects there are.
template <typename ByHand, std::size_t kCount, typename Event>
void race_conversions(benchmark::State& state, const std::vector<Event>& objects,
                      std::size_t calls) {
  const ndr::FormatPtr own = format_of(Event::shape());
  const ndr::FormatPtr big = format_of(Event::shape(), {.byte_order = std::endian::big});
  ndr::Encoder encoder = must(ndr::Encoder::make(own));
  Converter to_big = converter_for(own, big, Converter::Output::kEvent);
  Converter compiled = converter_for(big, own, Converter::Output::kStruct);
  Converter interpreted =
      converter_for(big, own, Converter::Output::kStruct, Converter::Engine::kInterpreter);
  ByHand by_hand;

  std::vector<std::vector<std::byte>> events;
  for (const Event& object : objects) {
    const std::vector<std::byte> sent = joined(must(encoder.encode(&object)));
    const Bytes event = to_big.convert(sent).value_or(Bytes{});
    events.emplace_back(event.begin(), event.end());
    if (!is_same(by_hand.convert(event), object) ||
        !is_same(struct_in<Event>(compiled.convert(event)), object) ||
        !is_same(struct_in<Event>(interpreted.convert(event)), object)) {
      return state.SkipWithError("the outputs differ");
    }
  }

  const auto [ours, hand, interpreter] = race(
      state, calls,
      [&](std::size_t i) { return struct_in<Event>(compiled.convert(events[i % kCount])); },
      [&](std::size_t i) { return by_hand.convert(events[i % kCount]); },
      [&](std::size_t i) { return struct_in<Event>(interpreted.convert(events[i % kCount])); });
  state.counters = {{"ns", ours},
                    {"by_hand_ns", hand},
                    {"interpreter_ns", interpreter},
                    {"over_by_hand", ours / hand},
                    {"times_interpreter", interpreter / ours}};
}

void ndr_big_endian_quote(benchmark::State& state) {
  race_conversions<QuoteByHand, kQuotes>(state, some_quotes(), 10'000);
}

void ndr_big_endian_array(benchmark::State& state) {
  race_conversions<CurveByHand, 1>(state, std::vector{some_curve()}, 10);
}

BENCHMARK(ndr_big_endian_quote)->Iterations(kLaps);
BENCHMARK(ndr_big_endian_array)->Iterations(kLaps);

}  // namespace
}  // namespace penstock::bench
