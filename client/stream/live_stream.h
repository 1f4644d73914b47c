#pragma once

#include "client/lease.h"
#include "client/os/datagram_socket.h"
#include "client/os/doorbell.h"
#include "client/stream/direct_line.h"
#include "client/stream/inbox.h"
#include "client/stream/source.h"
#include "client/subscriber.h"

namespace penstock::client {

/// A native stream at its sockets, with the lease that keeps it coming, if it has one.
class LiveStream final : public Source {
 public:
  using Receiver = wire::native::Receiver;

  static Result<std::unique_ptr<LiveStream>> open(std::span<const Subscriber::Line> lines,
                                                  Target target, Receiver::Settings settings);
  Result<> open_direct_line(std::string_view channel);
  Outcome<> take_lease(const ApiClient& api, plant::Subscription subscription, std::string from);

  Outcome<std::optional<Delivery>> next(Duration wait) override;
  const Delivery* next_at_hand() override;
  void ask_for_stamp() override { tell_progress(); }

  [[nodiscard]] int descriptor() const override { return doorbell_.descriptor(); }
  [[nodiscard]] Endpoint endpoint() const override {
    return direct_ ? direct_->endpoint() : live_.front().endpoint();
  }
  [[nodiscard]] Outcome<> standing() const override {
    return lease_ ? lease_->standing() : Outcome<>{};
  }

 private:
  LiveStream(std::vector<DatagramSocket> live, DatagramSocket repairs, Doorbell doorbell,
             Target target, Receiver::Settings settings);

  const Delivery* receive_within(Duration wait);
  void receive();
  void drain(const DatagramSocket& socket);
  void tell_progress();
  void show_backlog();

  std::vector<DatagramSocket> live_;
  DatagramSocket repairs_;  ///< apart, so that live packets cannot crowd them out
  Doorbell doorbell_;
  Burst burst_;
  Inbox inbox_;
  Receiver receiver_;
  bool shows_backlog_ = false;
  std::atomic<bool> is_refused_ = false;

  /// The bytes of a replay that may be on their way; 0 if it asked for none.
  std::uint32_t window_ = 0;
  std::size_t untold_bytes_ = 0;
  Instant told_at_;

  std::unique_ptr<DirectLine> direct_;  ///< takes the place of the stream
  std::unique_ptr<Lease> lease_;
};

}  // namespace penstock::client
