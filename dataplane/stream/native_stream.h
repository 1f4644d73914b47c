#pragma once

#include <bitset>
#include <cstdint>

#include "dataplane/stream/stream.h"
#include "plant/plant.h"
#include "wire/native/history.h"

namespace penstock::dataplane {

/// A stream in Penstock's own framing. It describes each format before its first event, sends large
/// events in fragments, and can send again whatever the channel's history still holds.
class NativeStream final : public Stream {
 public:
  struct Settings {
    plant::Framing source = plant::Framing::kNative;  ///< the channel's
    Endpoint recovery;                                ///< where requests come in
    std::uint16_t id = 0;                             ///< by which they name this stream
  };

  NativeStream(Outlet outlet, Settings settings, wire::native::History& history);

  [[nodiscard]] bool is_session(std::uint64_t name) const { return name == session(); }

  // Each answer ends in a heartbeat, which tells the subscriber that it may ask for more.
  void resend(wire::native::Position from, const wire::native::Request& request,
              wire::native::History::Replies& replies);
  void describe(const ndr::Format& format, wire::native::History::Replies& replies);

  void report(plant::StreamReport& report) const override;

 private:
  void add(Parcel& parcel) override;
  void write_header(std::byte* to, Contents contents) override;
  void start_session() override;
  void mark_gap(std::uint64_t count) override;

  void introduce(const ndr::Format& format);
  void send_fragments(const Parcel& parcel);
  template <typename Kind>
  void send_piece(wire::native::Piece piece, rte_mbuf* buffer);
  [[nodiscard]] wire::native::Header header() const;
  [[nodiscard]] std::size_t piece_size() const;

  Settings settings_;
  wire::native::History& history_;
  wire::native::History::Trail trail_;
  /// By the low bits of their ids. Where two share those, the subscriber asks for the second.
  std::bitset<1024> introduced_;
  Counter requests_;
};

}  // namespace penstock::dataplane
