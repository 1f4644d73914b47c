#pragma once

#include "dataplane/stream/stream.h"
#include "plant/plant.h"
#include "wire/iextp.h"
#include "wire/packet.h"

/// Streams that an exchange's own feed handler accepts unchanged.
namespace penstock::dataplane {

/// In these framings an event follows its length, and a gap is a number left out.
class FeedStream : public Stream {
 protected:
  FeedStream(Outlet outlet, std::size_t header_size, plant::OnGap on_gap)
      : Stream{std::move(outlet), {.header_size = header_size, .max_datagram = wire::kMaxDatagram}},
        on_gap_{on_gap} {}

  void add(Parcel& parcel) override { append(wire::with_length(parcel.event), parcel.buffer); }

 private:
  void mark_gap(std::uint64_t count) final;

  plant::OnGap on_gap_;
};

class MoldStream final : public FeedStream {
 public:
  /// `source` is the channel's framing.
  MoldStream(Outlet outlet, plant::OnGap on_gap, plant::Framing source);

 private:
  void add(Parcel& parcel) override;
  void write_header(std::byte* to, Contents contents) override;
  void start_session() override;

  bool is_verbatim_;
  wire::SessionName name_{};
};

class IexStream final : public FeedStream {
 public:
  /// `feed` is kept up to date with the channel's latest packet, whose protocol, channel and send
  /// time this stream repeats.
  IexStream(Outlet outlet, plant::OnGap on_gap, const wire::iextp::Header& feed);

 private:
  void write_header(std::byte* to, Contents contents) override;
  void start_session() override { offset_ = 0; }
  [[nodiscard]] std::string name_of(std::uint64_t session) const override;

  const wire::iextp::Header& feed_;
  std::uint64_t offset_ = 0;
};

}  // namespace penstock::dataplane
