#include "nic/kernel/udp_receiver.h"

#include <sys/epoll.h>

#include "nic/kernel/sockets.h"

namespace penstock::nic {

UdpReceiver::UdpReceiver(FileDescriptor epoll, rte_mempool* pool, Tally& tally)
    : epoll_{std::move(epoll)}, pool_{pool}, tally_{tally} {
  datagrams_.reserve(kBurst * kMaxCoalesced);
  read_from_.reserve(4 * kBurst);
}

Result<> UdpReceiver::watch(ListeningSocket& listening) {
  epoll_event event{.events = EPOLLIN, .data = {.ptr = &listening}};
  if (epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, listening.socket->get(), &event) == 0) return {};
  return fail("cannot listen on {}: {}", to_string(listening.address), errno_text());
}

void UdpReceiver::forget(const ListeningSocket& listening) {
  epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, listening.socket->get(), nullptr);
}

std::span<const Datagram> UdpReceiver::receive() {
  buffers_.clear();
  datagrams_.clear();
  if (read_from_.size() + kBurst > read_from_.capacity()) read_from_.clear();
  std::array<epoll_event, kBurst> ready;
  const int count = epoll_wait(epoll_.get(), ready.data(), ready.size(), 0);
  for (int i = 0; i < count; ++i) {
    // Equal shares, so that a busy line cannot starve its twin.
    buffers_.fill([&](std::span<rte_mbuf*> free) {
      return read(*static_cast<ListeningSocket*>(ready[i].data.ptr), free.first(kBurst / count));
    });
  }
  tally_.add(Count::kReceived, datagrams_.size());
  tally_.add(Count::kDelivered, datagrams_.size());
  return datagrams_;
}

std::shared_ptr<const FileDescriptor> UdpReceiver::socket_at(Endpoint address) const {
  for (const auto& [own, socket] : read_from_) {
    if (own == address) return socket.lock();
  }
  return nullptr;
}

std::size_t UdpReceiver::read(const ListeningSocket& listening, std::span<rte_mbuf*> buffers) {
  const auto known = std::ranges::find(read_from_, listening.address, &ReadFrom::first);
  (known != read_from_.end() ? *known : read_from_.emplace_back()) = {listening.address,
                                                                      listening.socket};
  // With no buffers, the input waits in the socket.
  if (rte_pktmbuf_alloc_bulk(pool_, buffers.data(), buffers.size()) != 0) return 0;
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    Envelope& envelope = envelopes_[i];
    buffers[i]->data_off = 0;  // the largest datagram leaves no space for headroom
    envelope.room = {buffers[i]->buf_addr, buffers[i]->buf_len};
    messages_[i].msg_hdr = {.msg_name = &envelope.source,
                            .msg_namelen = sizeof envelope.source,
                            .msg_iov = &envelope.room,
                            .msg_iovlen = 1,
                            .msg_control = &envelope.control,
                            .msg_controllen = sizeof envelope.control};
  }
  const std::size_t count =
      std::max(recvmmsg(listening.socket->get(), messages_.data(), buffers.size(), 0, nullptr), 0);
  rte_pktmbuf_free_bulk(buffers.data() + count, buffers.size() - count);
  for (std::size_t i = 0; i < count; ++i) {
    buffers[i]->pkt_len = buffers[i]->data_len = messages_[i].msg_len;
    split(messages_[i], {.buffer = buffers[i],
                         .payload = segment_bytes(buffers[i]),
                         .source = to_endpoint(envelopes_[i].source),
                         .destination = listening.address});
  }
  return count;
}

void UdpReceiver::split(const mmsghdr& message, Datagram whole) {
  const std::size_t size = datagram_size(message);
  Bytes rest = whole.payload;
  if ((message.msg_hdr.msg_flags & MSG_TRUNC) != 0 || rest.size() > size * kMaxCoalesced) {
    tally_.add(Count::kReceived);
    tally_.add(Count::kTooLongToReceive);
    return;
  }
  do {
    Datagram& datagram = datagrams_.emplace_back(whole);
    datagram.payload = rest.first(std::min(size, rest.size()));
    rest = rest.subspan(datagram.payload.size());
  } while (!rest.empty());
}

}  // namespace penstock::nic
