#include "nic/kernel/udp_sender.h"

#include <sys/uio.h>

#include <cerrno>

#include "nic/kernel/sockets.h"

namespace penstock::nic {
namespace {

static_assert(longest_run(1) * UdpSender::kMaxSegments <= UIO_MAXIOV);

bool must_wait() { return errno == EAGAIN || errno == EINTR; }

Count reason_for(int error) {
  switch (error) {
    case ENETUNREACH:
    case EHOSTUNREACH:
    case ENETDOWN:
    case EHOSTDOWN: return Count::kUnreachable;
    case EMSGSIZE: return Count::kTooLongToSend;
    case ENOBUFS: return Count::kQueueFull;
    default: return Count::kSendFailed;
  }
}

}  // namespace

UdpSender::UdpSender(FileDescriptor socket, std::size_t max_payload, Tally& tally)
    : socket_{std::move(socket)},
      max_payload_{max_payload},
      tally_{tally},
      offload_{can_send_runs(socket_) ? Offload::kSegments : Offload::kNone} {
  pending_.reserve(kMaxPending);
  pieces_.reserve(kMaxPending * kMaxSegments);
}

void UdpSender::send(Mbuf payload, const UdpRoute& route) {
  tally_.add(Count::kOffered);
  if (payload->pkt_len > max_payload_ || payload->nb_segs > kMaxSegments) {
    return tally_.add(Count::kTooLongToSend);
  }
  if (pending_.size() == kMaxPending) flush();
  if (pending_.size() == kMaxPending) return tally_.add(Count::kQueueFull);
  pending_.push_back({std::move(payload), route, next_order_++});
}

bool UdpSender::flush() {
  // Brings each destination's packets together, in their order, so that they can form runs.
  std::ranges::sort(pending_, {}, [](const Pending& each) {
    return std::pair{each.route.destination.key(), each.order};
  });
  std::size_t done = 0;
  while (done < pending_.size()) {
    const std::size_t count = send_some(std::span{pending_}.subspan(done));
    if (count == 0) break;
    done += count;
  }
  pending_.erase(pending_.begin(), pending_.begin() + done);
  is_backed_up_ = !pending_.empty();
  return pending_.empty();
}

std::size_t UdpSender::send_some(std::span<const Pending> packets) {
  if (const std::size_t sent = submit(packets, offload_); sent != 0 || must_wait()) return sent;
  const std::size_t run = envelopes_[0].packets;
  return run == 1 ? give_up(1) : send_run_singly(packets.first(run));
}

std::size_t UdpSender::send_run_singly(std::span<const Pending> run) {
  if (const std::size_t sent = submit(run, Offload::kNone); sent != 0 || must_wait()) return sent;
  return give_up(reason_for(errno) == Count::kUnreachable ? run.size() : 1);
}

std::size_t UdpSender::give_up(std::size_t packets) {
  tally_.add(reason_for(errno), packets);
  return packets;
}

std::size_t UdpSender::submit(std::span<const Pending> packets, Offload offload) {
  const FileDescriptor* own = packets.front().route.own_socket.get();
  const int socket = own != nullptr ? own->get() : socket_.get();
  const int accepted = sendmmsg(socket, messages_.data(), describe(packets, offload), 0);
  std::size_t sent = 0;
  for (int i = 0; i < accepted; ++i) sent += envelopes_[i].packets;
  tally_.add(Count::kSent, sent);
  return sent;
}

std::size_t UdpSender::describe(std::span<const Pending> packets, Offload offload) {
  const FileDescriptor* socket = packets.front().route.own_socket.get();
  pieces_.clear();
  std::size_t count = 0;
  while (count < kMaxMessages && !packets.empty() && packets[0].route.own_socket.get() == socket) {
    const std::size_t length = offload == Offload::kSegments ? first_run(packets) : 1;
    describe_run(packets.first(length), count++);
    packets = packets.subspan(length);
  }
  return count;
}

void UdpSender::describe_run(std::span<const Pending> run, std::size_t index) {
  const std::size_t first_piece = pieces_.size();
  for (const Pending& packet : run) {
    for (const rte_mbuf* part = packet.payload.get(); part != nullptr; part = part->next) {
      pieces_.push_back({segment_bytes(part).data(), part->data_len});
    }
  }
  Envelope& envelope = envelopes_[index];
  envelope.destination = to_socket_address(run.front().route.destination);
  envelope.packets = run.size();
  msghdr& message = messages_[index].msg_hdr;
  message = {.msg_name = &envelope.destination,
             .msg_namelen = sizeof envelope.destination,
             .msg_iov = &pieces_[first_piece],
             .msg_iovlen = pieces_.size() - first_piece};
  if (run.size() > 1) send_as_run(message, envelope.control, run.front().payload->pkt_len);
}

std::size_t UdpSender::first_run(std::span<const Pending> packets) {
  return run_length(packets.size(), [&](std::size_t index) {
    const auto& route = packets[index].route;
    const bool same_way = route.destination == packets.front().route.destination &&
                          route.own_socket == packets.front().route.own_socket;
    return same_way ? packets[index].payload->pkt_len : 0;
  });
}

}  // namespace penstock::nic
