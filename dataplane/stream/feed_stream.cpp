#include "dataplane/stream/feed_stream.h"

#include <array>

#include "dataplane/stream/session_name.h"
#include "wire/moldudp64.h"

namespace penstock::dataplane {

namespace mold = wire::moldudp64;

void FeedStream::mark_gap(std::uint64_t /*count*/) {
  if (on_gap_ == plant::OnGap::kContinue) return;
  send();
  // A handler that starts at the first number it sees must see one before the hole.
  if (next_number() == 1) send_header_alone({});
  skip_number();
  hasten_heartbeat();
}

MoldStream::MoldStream(Outlet outlet, plant::OnGap on_gap, plant::Framing source)
    : FeedStream{std::move(outlet), mold::kHeaderSize, on_gap},
      is_verbatim_{source == plant::Framing::kMoldUdp64} {}

void MoldStream::add(Parcel& parcel) {
  if (is_verbatim_) return FeedStream::add(parcel);
  std::array<std::byte, wire::kLengthSize> length{};
  store_big(length.data(), static_cast<std::uint16_t>(parcel.event.size()));
  append_copy(length, parcel.event);
}

void MoldStream::write_header(std::byte* to, Contents contents) {
  mold::write_header(to, name_, wire::Sequence{next_number()},
                     contents.ends_session ? mold::kEndOfSession : contents.count);
}

void MoldStream::start_session() { name_ = spell(session()); }

IexStream::IexStream(Outlet outlet, plant::OnGap on_gap, const wire::iextp::Header& feed)
    : FeedStream{std::move(outlet), wire::iextp::kHeaderSize, on_gap}, feed_{feed} {}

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

}  // namespace penstock::dataplane
