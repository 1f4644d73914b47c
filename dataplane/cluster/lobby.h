#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "nic/pools.h"
#include "nic/port.h"

namespace penstock::dataplane {

/// The publishers whose packets an appliance carries to the channel's home. It keeps a datagram of
/// each, by which the home's replies find their way back. Used by one worker.
class Lobby {
 public:
  Lobby(nic::Queue& queue, nic::Pools& pools) : queue_{queue}, pools_{pools} {
    guests_.reserve(kMaxGuests);
  }

  /// Returns false if there is no room for it now.
  bool admit(std::uint64_t session, const nic::Datagram& datagram, Instant now) {
    auto guest = std::ranges::find(guests_, session, &Guest::session);
    if (guest == guests_.end() || guest->datagram.source != datagram.source) {
      nic::Mbuf view = pools_.hold(datagram.buffer, datagram.payload);
      if (!view || (guest == guests_.end() && guests_.size() == kMaxGuests)) return false;
      if (guest == guests_.end()) guest = guests_.emplace(guests_.end());
      *guest = {session, datagram, std::move(view)};
    }
    guest->heard_at = now;
    return true;
  }

  void reply(std::uint64_t session, Bytes payload) {
    const auto guest = std::ranges::find(guests_, session, &Guest::session);
    nic::Mbuf packet = guest != guests_.end() ? pools_.allocate() : nullptr;
    if (!packet) return;
    std::copy_n(payload.data(), payload.size(), rte_pktmbuf_mtod(packet, std::byte*));
    queue_.reply(nic::with_size(std::move(packet), payload.size()), guest->datagram);
  }

  /// Gives the port its buffers back. A publisher that awaits a reply repeats itself sooner.
  void sweep(Instant now) {
    constexpr Duration kLongestStay = std::chrono::milliseconds{500};
    std::erase_if(guests_, [&](const Guest& each) { return now - each.heard_at >= kLongestStay; });
  }

 private:
  static constexpr std::size_t kMaxGuests = 1024;

  struct Guest {
    std::uint64_t session = 0;
    nic::Datagram datagram;
    nic::Mbuf view;
    Instant heard_at;
  };

  nic::Queue& queue_;
  nic::Pools& pools_;
  std::vector<Guest> guests_;
};

}  // namespace penstock::dataplane
