#include "dataplane/stream/native_stream.h"

#include <array>

#include "schemas/ndr/format.h"

namespace penstock::dataplane {

using namespace wire::native;

/// Only a heartbeat shows a subscriber that it has lost the last packet, so one follows soon.
constexpr Duration kFirstSilence = std::chrono::milliseconds{20};

NativeStream::NativeStream(Outlet outlet, Settings settings, History& history)
    : Stream{std::move(outlet),
             {.header_size = kHeaderSize,
              .max_datagram = kMaxDatagram,
              .first_silence = kFirstSilence}},
      settings_{settings},
      history_{history} {}

void NativeStream::add(Parcel& parcel) {
  // In MoldUDP64, an empty message stands for one that is missing.
  if (parcel.event.empty()) [[unlikely]] {
    return signal_gap(1);
  }
  introduce(*parcel.format);
  if (!parcel.logged) parcel.logged = history_.log().append(parcel.format->id(), parcel.event);
  history_.add(trail_, parcel.logged->place);

  if (Record::size_for(parcel.event.size()) > capacity()) {
    send_fragments(parcel);
  } else if (parcel.buffer != nullptr && settings_.source == plant::Framing::kNative) {
    append(Record::around(parcel.event), parcel.buffer);
  } else {
    append_copy(Record::around(parcel.logged->record.event));
  }
}

void NativeStream::write_header(std::byte* to, Contents contents) {
  if (contents.count != 0) [[likely]] {
    write(to, header(), Events{});
  } else {
    write(to, header(), contents.ends_session ? Body{End{}} : Body{Heartbeat{}});
  }
}

void NativeStream::start_session() {
  trail_ = {};
  introduced_.reset();
}

void NativeStream::mark_gap(std::uint64_t count) {
  std::array<std::byte, sizeof count> notice{};
  store(notice.data(), count, std::endian::little);
  const EventLog::Entry entry = history_.log().append(kGapNotice, notice);
  history_.add(trail_, entry.place);
  append_copy(Record::around(entry.record.event));
  send();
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
  send();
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
  count_event();
  skip_number();
}

template <typename Kind>
void NativeStream::send_piece(Piece piece, rte_mbuf* buffer) {
  const Bytes body = std::exchange(piece.bytes, {});
  std::array<std::byte, kPieceHeaderSize> front{};
  write(front.data(), header(), Kind{piece});
  send_made(front, body, buffer);
}

void NativeStream::resend(Position from, const Request& request, History::Replies& replies) {
  requests_.add();
  history_.replay(trail_, from, request, kHeaderSize + capacity(), replies);
  replies.reply(next_number(), Heartbeat{});
}

void NativeStream::describe(const ndr::Format& format, History::Replies& replies) {
  requests_.add();
  for_each_piece(format.id(), format.bytes(), 0, piece_size(), [&](const Piece& piece) {
    replies.reply(next_number(), Description{piece});
    return true;
  });
  replies.reply(next_number(), Heartbeat{});
}

void NativeStream::report(plant::StreamReport& report) const {
  Stream::report(report);
  report.recovery = settings_.recovery;
  report.counters.push_back({"requests", requests_.value()});
}

Header NativeStream::header() const {
  return {.port = settings_.recovery.port,
          .stream = settings_.id,
          .session = session(),
          .number = next_number()};
}

std::size_t NativeStream::piece_size() const { return kHeaderSize + capacity() - kPieceHeaderSize; }

}  // namespace penstock::dataplane
