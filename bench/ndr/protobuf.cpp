// Encoding and decoding against Protocol Buffers. Each side starts from its own filled-in object,
// and ends with one whose fields can be read. Messages and buffers are reused.
//
// `times_protobuf` leaves the transport out: each side decodes bytes that are already in its
// receive buffer. `times_protobuf_copied` has each copy what it encoded into that buffer first.

#include "bench/ndr/events.h"
#include "bench/race.h"
#include "events.pb.h"
#include "schemas/ndr/converter.h"
#include "schemas/ndr/encoder.h"
#include "tests/support/must.h"

namespace penstock::bench {
namespace {

constexpr std::size_t kBufferSize = 128 << 10;

proto::Quote message_of(const Quote& quote) {
  proto::Quote message;
  message.set_symbol(quote.symbol.data(), strnlen(quote.symbol.data(), quote.symbol.size()));
  message.set_time(quote.time);
  message.set_bid(quote.bid);
  message.set_ask(quote.ask);
  message.set_bid_size(quote.bid_size);
  message.set_ask_size(quote.ask_size);
  message.set_venue(quote.venue);
  message.set_flags(quote.flags);
  return message;
}

proto::Curve message_of(const Curve& curve) {
  proto::Curve message;
  message.set_time(curve.time);
  message.mutable_points()->Add(curve.points, curve.points + curve.length);
  return message;
}

/// Stands for the transport.
class ReceiveBuffer {
 public:
  void receive(std::span<const Bytes> pieces) {
    size_ = 0;
    for (const Bytes piece : pieces) {
      std::memcpy(&bytes_[size_], piece.data(), piece.size());
      size_ += piece.size();
    }
  }

  [[nodiscard]] Bytes event() const { return {bytes_.data(), size_}; }

 private:
  std::vector<std::byte> bytes_ = std::vector<std::byte>(kBufferSize);
  std::size_t size_ = 0;
};

template <typename Event>
class NdrTrip {
 public:
  const Event* operator()(const Event& object, bool is_copied) {
    const Result<std::span<const Bytes>> pieces = encoder_.encode(&object);
    if (!pieces) return nullptr;
    if (is_copied) buffer_.receive(*pieces);
    return struct_in<Event>(converter_.convert(buffer_.event()));
  }

 private:
  ndr::FormatPtr format_ = format_of(Event::shape());
  ndr::Encoder encoder_ = must(ndr::Encoder::make(format_));
  ndr::Converter converter_ = must(ndr::Converter::make(
      {*format_, "the sender"}, {*format_, "the receiver"}, ndr::Converter::Output::kStruct));
  ReceiveBuffer buffer_;
};

template <typename Message>
class ProtobufTrip {
 public:
  const Message* operator()(const Message& message, bool is_copied) {
    const std::size_t size = message.ByteSizeLong();
    if (size > encoded_.size()) return nullptr;
    message.SerializeWithCachedSizesToArray(encoded_.data());
    const Bytes piece = std::as_bytes(std::span{encoded_}.first(size));
    if (is_copied) buffer_.receive({&piece, 1});
    const Bytes event = buffer_.event();
    return received_.ParseFromArray(event.data(), static_cast<int>(event.size())) ? &received_
                                                                                  : nullptr;
  }

 private:
  std::vector<std::uint8_t> encoded_ = std::vector<std::uint8_t>(kBufferSize);
  ReceiveBuffer buffer_;
  Message received_;
};

/// `kCount` is how many objects there are.
template <std::size_t kCount, typename Event>
void race_protobuf(benchmark::State& state, const std::vector<Event>& objects, std::size_t calls) {
  using Message = decltype(message_of(objects.front()));
  NdrTrip<Event> ndr;
  ProtobufTrip<Message> protobuf;
  std::vector<Message> messages;
  for (const Event& object : objects) {
    const Message& sent = messages.emplace_back(message_of(object));
    const Message* received = protobuf(sent, true);
    if (!is_same(ndr(object, true), object) || received == nullptr ||
        received->SerializeAsString() != sent.SerializeAsString()) {
      return state.SkipWithError("the outputs differ");
    }
  }

  const auto [ours, theirs, ours_copied, theirs_copied] = race(
      state, calls, [&](std::size_t i) { return ndr(objects[i % kCount], false); },
      [&](std::size_t i) { return protobuf(messages[i % kCount], false); },
      [&](std::size_t i) { return ndr(objects[i % kCount], true); },
      [&](std::size_t i) { return protobuf(messages[i % kCount], true); });
  state.counters = {{"ns", ours},
                    {"protobuf_ns", theirs},
                    {"times_protobuf", theirs / ours},
                    {"times_protobuf_copied", theirs_copied / ours_copied}};
}

void ndr_protobuf_quote(benchmark::State& state) {
  race_protobuf<kQuotes>(state, some_quotes(), 10'000);
}

void ndr_protobuf_array(benchmark::State& state) {
  race_protobuf<1>(state, std::vector{some_curve()}, 100);
}

BENCHMARK(ndr_protobuf_quote)->Iterations(kLaps);
BENCHMARK(ndr_protobuf_array)->Iterations(kLaps);

}  // namespace
}  // namespace penstock::bench
