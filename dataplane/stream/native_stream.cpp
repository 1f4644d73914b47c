#include "dataplane/stream/native_stream.h"

#include <array>

#include "dataplane/stream/replier.h"
#include "schemas/ndr/format.h"

namespace penstock::dataplane {

using namespace wire::native;

/// Only a heartbeat shows a subscriber that it has lost the last packet, so one follows soon.
constexpr Duration kFirstSilence = std::chrono::milliseconds{20};

/// Sends what the history replays as the stream's own packets.
class NativeStream::ToDestination final : public History::Replies {
 public:
  explicit ToDestination(NativeStream& stream) : stream_{stream} {}

  void reply(std::uint64_t number, const Body& body) override {
    Header header = stream_.header();
    header.number = number;
    if (nic::Mbuf packet = make_packet(stream_.pools(), header, body)) {
      stream_.transmit(std::move(packet));
      ++packets;
    }
  }

  std::size_t packets = 0;

 private:
  NativeStream& stream_;
};

NativeStream::NativeStream(Outlet outlet, plant::Framing source)
    : Stream{std::move(outlet),
             {.header_size = kHeaderSize,
              .max_datagram = kMaxDatagram,
              .first_silence = kFirstSilence,
              .has_records = true,
              .can_say_stale = true}},
      source_{source} {}

bool NativeStream::admit(const Parcel& parcel) {
  // In MoldUDP64, an empty message stands for one that is missing.
  if (parcel.event.empty()) [[unlikely]] {
    return false;
  }
  introduce(*parcel.format);
  return true;
}

void NativeStream::put(const Parcel& parcel) {
  if (Record::size_for(parcel.event.size()) > capacity()) {
    send_fragments(parcel);
  } else if (parcel.buffer != nullptr && source_ == plant::Framing::kNative) {
    append(Record::around(parcel.event), parcel.buffer);
  } else {
    append_copy(Record::around(parcel.logged.value().record.event));
  }
}

void NativeStream::put_gap(Bytes notice) {
  append_copy(Record::around(notice));
  send();
}

bool NativeStream::send_queued(std::uint64_t end) {
  ToDestination way{*this};
  const Position reached = history().replay(trail(), {next_number(), next_offset_},
                                            {.until = {end}, .packets = 1}, max_datagram(), way);
  if (way.packets == 0) return false;
  next_offset_ = reached.offset;
  count_as_sent(reached.number - next_number());
  return true;
}

void NativeStream::send_drop(std::uint64_t end) {
  skip_to(end);
  next_offset_ = 0;
  ToDestination{*this}.reply(end, Expired{});
}

void NativeStream::write_header(std::byte* to, Contents contents) {
  if (contents.count != 0) [[likely]] {
    write(to, header(), Events{});
  } else {
    write(to, header(), contents.ends_session ? Body{End{}} : pulse());
  }
}

void NativeStream::start_session() {
  next_offset_ = 0;
  introduced_.reset();
}

void NativeStream::introduce(const ndr::Format& format) {
  auto is_known = introduced_[static_cast<std::uint64_t>(format.id()) % introduced_.size()];
  if (is_known) [[likely]] {
    return;
  }
  is_known = true;
  send();
  for_each_piece(format.id(), format.bytes(), 0, piece_size(), [&](const Piece& piece) {
    send_piece<Description>(piece, nullptr);
    return true;
  });
}

/// Each packet is a header chained to received bytes, for as far as those are still at hand.
void NativeStream::send_fragments(const Parcel& parcel) {
  if (!send()) return;
  Piece piece{.format = parcel.format->id(),
              .size = static_cast<std::uint32_t>(parcel.event.size())};
  const auto send_part = [&](Bytes part, rte_mbuf* buffer) {
    for (; !part.empty(); part = part.subspan(piece.bytes.size())) {
      piece.bytes = part.first(std::min(part.size(), piece_size()));
      send_piece<Fragment>(piece, buffer);
      piece.offset = piece.end();
    }
  };
  for (const rte_mbuf* view = parcel.fragments; view != nullptr; view = view->next) {
    send_part(nic::segment_bytes(view), nic::buffer_under(view));
  }
  send_part(parcel.event.subspan(piece.offset), parcel.buffer);
  count_as_sent(1);
}

template <typename Kind>
void NativeStream::send_piece(Piece piece, rte_mbuf* buffer) {
  const Bytes body = std::exchange(piece.bytes, {});
  std::array<std::byte, kPieceHeaderSize> front{};
  write(front.data(), header(), Kind{piece});
  send_made(front, body, buffer);
}

void NativeStream::resend(Position from, Request request, History::Replies& replies) {
  request.until = std::min(request.until, Position{next_number(), next_offset_});
  history().replay(trail_for(from.number), from, request, max_datagram(), replies);
}

std::size_t NativeStream::resend_to_all(Position from, const Request& request) {
  ToDestination way{*this};
  resend(from, request, way);
  return way.packets;
}

void NativeStream::describe(const ndr::Format& format, History::Replies& replies) const {
  for_each_piece(format.id(), format.bytes(), 0, piece_size(), [&](const Piece& piece) {
    replies.reply(next_number(), Description{piece});
    return true;
  });
}

Header NativeStream::header() const {
  return {
      .port = recovery().value_or(Endpoint{}).port, .session = session(), .number = next_number()};
}

Body NativeStream::pulse() const { return is_stale() ? Body{Stale{}} : Body{Heartbeat{}}; }

}  // namespace penstock::dataplane
