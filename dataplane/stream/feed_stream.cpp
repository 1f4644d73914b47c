#include "dataplane/stream/feed_stream.h"

#include <array>

#include "dataplane/stream/session_name.h"

namespace penstock::dataplane {

namespace mold = wire::moldudp64;

bool FeedStream::admit(const Parcel& parcel) {
  const bool fits = wire::kLengthSize + parcel.event.size() <= capacity();
  if (!fits) counters().oversize.add();
  return fits;
}

void FeedStream::put(const Parcel& parcel) {
  std::array<std::byte, wire::kLengthSize> length{};
  store(length.data(), static_cast<std::uint16_t>(parcel.event.size()), byte_order_);
  append_copy(length, parcel.event);
}

void FeedStream::put_gap(Bytes /*notice*/) {
  if (send()) send_drop(next_number() + 1);
}

bool FeedStream::send_queued(std::uint64_t end) {
  nic::Mbuf packet = pools().allocate();
  if (!packet) return false;
  auto* const start = rte_pktmbuf_mtod(packet, std::byte*);
  const auto [count, size] =
      history().copy(trail(), next_number(), end, byte_order_, History::Missing::kEndsPacket,
                     {start + header_size_, capacity()});
  if (count == 0) {
    send_drop(next_number() + 1);
    return true;
  }
  write_header(start, {.count = count, .size = static_cast<std::uint16_t>(size)});
  transmit(nic::with_size(std::move(packet), header_size_ + size));
  count_as_sent(count);
  return true;
}

void FeedStream::send_drop(std::uint64_t end) {
  // A handler that starts at the first number it sees must see one before the hole.
  if (next_number() == 1) send_header_alone({});
  skip_to(end);
  hasten_heartbeat();
}

MoldStream::MoldStream(Outlet outlet, plant::OnGap on_gap, plant::Framing source)
    : FeedStream{std::move(outlet),
                 {.header_size = mold::kHeaderSize,
                  .max_datagram = wire::kMaxDatagram,
                  .is_verbatim = source == plant::Framing::kMoldUdp64},
                 std::endian::big,
                 on_gap} {}

nic::Mbuf MoldStream::repair(const mold::Request& request) const {
  const std::uint64_t first = number_of(request.first);
  nic::Mbuf packet = first < next_number() ? pools().allocate() : nullptr;
  if (!packet) return nullptr;
  auto* const start = rte_pktmbuf_mtod(packet, std::byte*);
  const History::Trail& source = trail_for(first);
  const auto [count, size] = history().copy(
      source, first, std::min({first + request.count, next_number(), source.next_number()}),
      std::endian::big, History::Missing::kIsEmpty, {start + mold::kHeaderSize, capacity()});
  mold::write_header(start, name_, request.first, count);
  return nic::with_size(std::move(packet), mold::kHeaderSize + size);
}

void MoldStream::write_header(std::byte* to, Contents contents) {
  mold::write_header(to, name_, wire::Sequence{next_number()},
                     contents.ends_session ? mold::kEndOfSession : contents.count);
}

void MoldStream::start_session() { name_ = spell(session()); }

IexStream::IexStream(Outlet outlet, plant::OnGap on_gap, plant::Framing source,
                     const wire::iextp::Header& feed)
    : FeedStream{std::move(outlet),
                 {.header_size = wire::iextp::kHeaderSize,
                  .max_datagram = wire::kMaxDatagram,
                  .is_verbatim = source == plant::Framing::kIexTp},
                 wire::iextp::kByteOrder,
                 on_gap},
      feed_{feed} {}

// The framing cannot say that a session has ended, so that packet is a heartbeat.
void IexStream::write_header(std::byte* to, Contents contents) {
  wire::iextp::write_header(to, {.protocol = feed_.protocol,
                                 .channel = feed_.channel,
                                 .session = static_cast<std::uint32_t>(session()),
                                 .payload_length = static_cast<std::uint16_t>(contents.size),
                                 .count = contents.count,
                                 .stream_offset = offset_,
                                 .first = wire::Sequence{next_number()},
                                 .send_time = feed_.send_time});
  offset_ += contents.size;
}

std::string IexStream::name_of(std::uint64_t session) const {
  return std::to_string(static_cast<std::uint32_t>(session));
}

Result<std::unique_ptr<Stream>> open_copying_stream(plant::Framing channel, Stream::Outlet outlet,
                                                    const plant::StreamOptions& options,
                                                    const wire::iextp::Header& feed) {
  using plant::Framing;
  if (channel != Framing::kNative && options.framing == Framing::kMoldUdp64) {
    return std::make_unique<MoldStream>(std::move(outlet), options.on_gap, Framing::kNative);
  }
  if (channel != Framing::kIexTp)
    return fail("a {} channel has no such streams", to_string(channel));
  return std::make_unique<IexStream>(std::move(outlet), options.on_gap, Framing::kNative, feed);
}

}  // namespace penstock::dataplane
