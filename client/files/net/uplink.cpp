#include "client/files/net/uplink.h"

#include <linux/pkt_sched.h>
#include <netinet/ip.h>

#include "base/size.h"

namespace penstock::client::files {
namespace {

/// The swarm's own time limits are all longer.
constexpr Duration kLongestSleep = std::chrono::milliseconds{20};

}  // namespace

Result<UploadCap> UploadCap::of(std::uint64_t rate) {
  if (rate != 0 && (rate < kLeast || rate > kMost)) {
    return fail("an upload rate is {} to {} a second, not {}", format_size(kLeast),
                format_size(kMost), format_size(rate));
  }
  UploadCap cap;
  if (rate != 0) cap.rate_.emplace(rate / kUnit, kLeast / kUnit);
  return cap;
}

void UploadCap::spend(std::size_t bytes) {
  unpaid_ += bytes;
  if (rate_ && unpaid_ >= kUnit) allowance_.spend(*rate_, unpaid_ / kUnit, Clock::now());
  unpaid_ %= kUnit;
}

void mark_as_bulk(const DatagramSocket& socket) {
  // Setting the class sets a priority too, so that goes second.
  socket.set(IPPROTO_IP, IP_TOS, IPTOS_CLASS_CS1);
  socket.set(SOL_SOCKET, SO_PRIORITY, TC_PRIO_BULK);
}

Result<std::unique_ptr<Uplink>> Uplink::open(Ipv4 address, bool gives, UploadCap& cap) {
  TRY_ASSIGN(
      auto links,
      Links::open({.address = address, .gives = gives, .takers_meet = true, .yields = true}));
  mark_as_bulk(links->socket());
  return std::unique_ptr<Uplink>{new Uplink{std::move(links), cap}};
}

void Uplink::say(PeerId peer, Message message) {
  has_answered_ |= std::holds_alternative<Answer>(message);
  write(std::move(message), message_);
  links_->send(peer, std::array{Bytes{message_}});
  cap_.spend(message_.size());
}

Instant Uplink::transmit(Instant now) {
  const Instant due = std::min(links_->transmit(now), now + kLongestSleep);
  if (cap_.opens() > now) return std::min(due, cap_.opens());
  return std::exchange(has_answered_, false) ? now : due;
}

}  // namespace penstock::client::files
