#pragma once

#include <memory>
#include <optional>

#include "base/allowance.h"
#include "client/files/swarm/messages.h"
#include "client/peers/links.h"

namespace penstock::client::files {

/// A cap on all that a process uploads. Used by one thread.
class UploadCap {
 public:
  static constexpr std::uint64_t kLeast = 64 << 10;
  static constexpr std::uint64_t kMost = std::uint64_t{16} << 30;

  /// In bytes a second; 0 is no cap.
  static Result<UploadCap> of(std::uint64_t rate);

  void spend(std::size_t bytes);
  /// When the next block may leave.
  [[nodiscard]] Instant opens() const {
    return rate_ ? allowance_.when_available(*rate_, 0) : Instant{};
  }
  [[nodiscard]] bool is_open() const { return !rate_ || opens() <= Clock::now(); }

 private:
  static constexpr std::size_t kUnit = 16 << 10;  ///< as a rate counts in whole nanoseconds

  std::optional<Rate> rate_;
  Allowance allowance_;
  std::size_t unpaid_ = 0;
};

/// Has the host's queues and the switches send anything else first.
void mark_as_bulk(const DatagramSocket& socket);

/// The post for one file, over real links.
class Uplink final : public Post {
 public:
  static Result<std::unique_ptr<Uplink>> open(Ipv4 address, bool gives, UploadCap& cap);

  void meet(const Card& card) override { links_->meet(card); }
  void say(PeerId peer, Message message) override;
  [[nodiscard]] bool has_room(PeerId peer) const override {
    return links_->has_room(peer) && cap_.is_open();
  }

  [[nodiscard]] Links& links() const { return *links_; }
  /// Sends what has been said. Returns when there may next be more to do.
  Instant transmit(Instant now);

 private:
  Uplink(std::unique_ptr<Links> links, UploadCap& cap) : links_{std::move(links)}, cap_{cap} {}

  std::unique_ptr<Links> links_;
  UploadCap& cap_;
  std::vector<std::byte> message_;
  bool has_answered_ = false;
};

}  // namespace penstock::client::files
