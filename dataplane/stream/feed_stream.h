#pragma once

#include "dataplane/stream/stream.h"
#include "plant/plant.h"
#include "wire/iextp.h"
#include "wire/moldudp64.h"

/// Streams that an exchange's own feed handler accepts unchanged.
namespace penstock::dataplane {

/// In these framings an event follows its length, and a gap is a number left out.
class FeedStream : public Stream {
 protected:
  FeedStream(Outlet outlet, Framing framing, std::endian byte_order, plant::OnGap on_gap)
      : Stream{std::move(outlet), framing},
        header_size_{framing.header_size},
        byte_order_{byte_order},
        on_gap_{on_gap} {}

 private:
  bool admit(const Parcel& parcel) final;
  void put(const Parcel& parcel) final;
  [[nodiscard]] bool numbers_gaps() const final { return on_gap_ == plant::OnGap::kSkip; }
  void put_gap(Bytes notice) final;
  bool send_queued(std::uint64_t end) final;
  void send_drop(std::uint64_t end) final;

  std::size_t header_size_;
  std::endian byte_order_;
  plant::OnGap on_gap_;
};

class MoldStream final : public FeedStream {
 public:
  /// `source` is the channel's framing.
  MoldStream(Outlet outlet, plant::OnGap on_gap, plant::Framing source);

  /// The packet that answers a request. An empty message stands for each event that cannot be had,
  /// so that a handler does not wait for ever. Null if the first has not been sent yet.
  [[nodiscard]] nic::Mbuf repair(const wire::moldudp64::Request& request) const;

 private:
  void write_header(std::byte* to, Contents contents) override;
  void start_session() override;

  wire::SessionName name_{};
};

class IexStream final : public FeedStream {
 public:
  /// `feed` is kept up to date with the channel's latest packet, whose protocol, channel and send
  /// time this stream repeats.
  IexStream(Outlet outlet, plant::OnGap on_gap, plant::Framing source,
            const wire::iextp::Header& feed);

 private:
  void pass_over(const Parcel& parcel) override {
    offset_ += wire::kLengthSize + parcel.event.size();
  }
  void write_header(std::byte* to, Contents contents) override;
  void start_session() override { offset_ = 0; }
  [[nodiscard]] std::string name_of(std::uint64_t session) const override;

  const wire::iextp::Header& feed_;
  std::uint64_t offset_ = 0;
};

/// For a channel whose events lie in no packet of its framing, so that none can go out as it came.
Result<std::unique_ptr<Stream>> open_copying_stream(plant::Framing channel, Stream::Outlet outlet,
                                                    const plant::StreamOptions& options,
                                                    const wire::iextp::Header& feed);

}  // namespace penstock::dataplane
