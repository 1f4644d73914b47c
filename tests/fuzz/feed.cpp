// Any run of datagrams on the two lines of a MoldUDP64 or an IEX-TP feed, through the sequencer.

#include <cstdlib>
#include <vector>

#include "wire/framing.h"
#include "wire/sequencer.h"

namespace penstock::wire {
namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

/// Within a session, every number must be accounted for, once and in order.
class Ledger final : public Sequencer::Sink {
 public:
  explicit Ledger(std::endian order) : order_{order} {}

  std::uint64_t sequenced = 0;

 private:
  void begin_session(const SessionName& /*name*/, Sequence first) override {
    require(!std::exchange(is_open_, true));
    next_ = first;
  }
  void events(Sequence first, std::span<const Bytes> events,
              Sequencer::Origin /*origin*/) override {
    gap(first, events.size());
    sequenced += events.size();
    for (const Bytes event : events) {
      require(load<std::uint16_t>(event.data() - kLengthSize, order_) == event.size());
      if (!event.empty()) last_byte_ = event.back();  // for the sanitizer to see
    }
  }
  void gap(Sequence first, std::uint64_t count) override {
    require(is_open_ && first == next_ && count != 0);
    next_ = first + count;
  }
  void end_session() override { require(std::exchange(is_open_, false)); }

  std::endian order_;
  bool is_open_ = false;
  Sequence next_{};
  volatile std::byte last_byte_{};
};

/// Each datagram follows two bytes: its size, then its line and the milliseconds since the last.
void run(plant::Framing framing, Bytes input) {
  Ledger ledger{framing == plant::Framing::kIexTp ? iextp::kByteOrder : std::endian::big};
  Sequencer sequencer{{.framing = framing, .lines = 2, .reorder_bytes = 1 << 17}, ledger};
  for (Instant now; input.size() >= 2;) {
    const std::size_t size = std::min(std::to_integer<std::size_t>(input[0]), input.size() - 2);
    const auto timing = std::to_integer<unsigned>(input[1]);
    const std::vector datagram(input.begin() + 2, input.begin() + 2 + size);
    input = input.subspan(2 + size);
    now += std::chrono::milliseconds{timing / 2};
    sequencer.poll(now);
    sequencer.accept(datagram, timing % 2, now);
  }
  sequencer.poll(kNever);
  const Sequencer::Counters& counters = sequencer.counters();
  require(counters.sequenced.value() == ledger.sequenced);
  require(counters.received.value() ==
          ledger.sequenced + counters.duplicates.value() + counters.other_session.value());
}

}  // namespace
}  // namespace penstock::wire

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using penstock::plant::Framing;
  for (const Framing framing : {Framing::kMoldUdp64, Framing::kIexTp}) {
    penstock::wire::run(framing, std::as_bytes(std::span{data, size}));
  }
  return 0;
}
