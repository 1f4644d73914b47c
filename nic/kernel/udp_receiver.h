#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "base/file_descriptor.h"
#include "base/udp_runs.h"
#include "nic/port.h"
#include "nic/sizing.h"
#include "nic/tally.h"

namespace penstock::nic {

struct ListeningSocket {
  std::shared_ptr<const FileDescriptor> socket;  ///< shared with the replies that wait to leave
  Endpoint address;                              ///< as the listener gave it
};

/// Reads one worker's sockets into mbufs: one system call to find which have input, and one for
/// each that has. `watch` and `forget` are for the updater's thread.
class UdpReceiver {
 public:
  UdpReceiver(FileDescriptor epoll, rte_mempool* pool, Tally& tally);

  Result<> watch(ListeningSocket& listening);
  /// A `receive` that is under way may still use the socket.
  void forget(const ListeningSocket& listening);

  std::span<const Datagram> receive();
  /// The one that a datagram came to a moment ago. Null if it has been closed since.
  [[nodiscard]] std::shared_ptr<const FileDescriptor> socket_at(Endpoint address) const;
  [[nodiscard]] int wait_descriptor() const { return epoll_.get(); }

 private:
  /// The most datagrams that the kernel coalesces into one buffer.
  static constexpr std::size_t kMaxCoalesced = 128;

  /// What the kernel fills in beside a buffer.
  struct Envelope {
    iovec room;
    sockaddr_in source;
    RunControl control;
  };

  std::size_t read(const ListeningSocket& listening, std::span<rte_mbuf*> buffers);
  void split(const mmsghdr& message, Datagram whole);

  FileDescriptor epoll_;
  rte_mempool* pool_;
  Tally& tally_;
  Batch<kBurst> buffers_;
  std::vector<Datagram> datagrams_;
  using ReadFrom = std::pair<Endpoint, std::weak_ptr<const FileDescriptor>>;
  std::vector<ReadFrom> read_from_;
  std::array<mmsghdr, kBurst> messages_{};
  std::array<Envelope, kBurst> envelopes_{};
};

}  // namespace penstock::nic
