#pragma once

#include <bitset>
#include <cstdint>

#include "dataplane/stream/stream.h"
#include "plant/plant.h"

namespace penstock::dataplane {

/// A stream in Penstock's own framing. It describes each format before its first event, sends large
/// events in fragments, and can send again whatever the channel's history still holds.
class NativeStream final : public Stream {
 public:
  /// The outlet has a history and a recovery address. `source` is the channel's framing.
  NativeStream(Outlet outlet, plant::Framing source);

  // The answers to requests. Each is followed by a `heartbeat`, which tells the subscriber that it
  // may ask for more.
  void resend(wire::native::Position from, wire::native::Request request,
              History::Replies& replies);
  /// Returns how many packets it sent.
  std::size_t resend_to_all(wire::native::Position from, const wire::native::Request& request);
  void describe(const ndr::Format& format, History::Replies& replies) const;
  void heartbeat(History::Replies& replies) const { replies.reply(next_number(), pulse()); }

 private:
  class ToDestination;

  bool admit(const Parcel& parcel) override;
  void put(const Parcel& parcel) override;
  void put_gap(Bytes notice) override;
  bool send_queued(std::uint64_t end) override;
  void send_drop(std::uint64_t end) override;
  void write_header(std::byte* to, Contents contents) override;
  void start_session() override;

  void introduce(const ndr::Format& format);
  void send_fragments(const Parcel& parcel);
  template <typename Kind>
  void send_piece(wire::native::Piece piece, rte_mbuf* buffer);
  [[nodiscard]] wire::native::Header header() const;
  [[nodiscard]] wire::native::Body pulse() const;
  [[nodiscard]] std::size_t max_datagram() const { return wire::native::kHeaderSize + capacity(); }
  [[nodiscard]] std::size_t piece_size() const {
    return max_datagram() - wire::native::kPieceHeaderSize;
  }

  plant::Framing source_;
  std::uint32_t next_offset_ = 0;  ///< how much of the queue's first event has been sent
  /// By the low bits of their ids. Where two share those, the subscriber asks for the second.
  std::bitset<1024> introduced_;
};

}  // namespace penstock::dataplane
