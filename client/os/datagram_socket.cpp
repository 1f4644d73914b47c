#include "client/os/datagram_socket.h"

#include <algorithm>
#include <cerrno>

namespace penstock::client {
namespace {

constexpr std::uint16_t kAnyPortWillDo = 9;
constexpr std::size_t kMaxMessagesInCall = 64;
constexpr std::size_t kMaxDatagramsInCall = 512;

Result<> join(const FileDescriptor& socket, Ipv4 group, Ipv4 interface) {
  // Others may listen to the group too, but what they join on other interfaces is not for us.
  set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  set_option(socket, IPPROTO_IP, IP_MULTICAST_ALL, 0);
  const ip_mreqn membership{.imr_multiaddr = {htonl(group.value)},
                            .imr_address = {htonl(interface.value)}};
  if (set_option(socket, IPPROTO_IP, IP_ADD_MEMBERSHIP, membership)) return {};
  return fail("cannot join {} at {}: {}", to_string(group), to_string(interface), errno_text());
}

}  // namespace

Result<Route> route_to(Ipv4 host) {
  TRY_ASSIGN(const FileDescriptor probe, open_udp_socket());
  const sockaddr_in address = to_socket_address({host, kAnyPortWillDo});
  int mtu = 0;
  socklen_t size = sizeof mtu;
  if (connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      getsockopt(probe.get(), IPPROTO_IP, IP_MTU, &mtu, &size) != 0) {
    return fail("cannot reach the appliance's port at {}: {}", to_string(host), errno_text());
  }
  return Route{bound_endpoint(probe).address, static_cast<std::size_t>(mtu) - kIpAndUdpHeaders};
}

std::size_t DatagramSocket::receive_buffer() const {
  int granted = 0;
  socklen_t size = sizeof granted;
  getsockopt(socket_.get(), SOL_SOCKET, SO_RCVBUF, &granted, &size);
  return granted;
}

Result<DatagramSocket> DatagramSocket::open(Endpoint at, Ipv4 interface) {
  TRY_ASSIGN(FileDescriptor socket, open_udp_socket());
  enlarge_receive_buffer(socket);
  enlarge_send_buffer(socket);
  accept_runs(socket);
  if (at.address.is_multicast()) TRY(join(socket, at.address, interface));
  if (!bind_to(socket, at)) return fail("cannot listen at {}: {}", to_string(at), errno_text());
  const Endpoint bound = bound_endpoint(socket);
  return DatagramSocket{std::move(socket), bound};
}

int DatagramSocket::send(std::span<const Bytes> datagrams, Endpoint to) const {
  bool in_runs = can_send_runs_ && datagrams.size() > 1;
  while (!datagrams.empty()) {
    const std::size_t sent = send_some(datagrams, to, in_runs);
    // A refusal is not remembered, since routes change and it costs less than one datagram.
    if (sent == 0 && (errno == EAGAIN || !std::exchange(in_runs, false))) return errno;
    datagrams = datagrams.subspan(sent);
  }
  return 0;
}

std::size_t DatagramSocket::send_some(std::span<const Bytes> datagrams, Endpoint to,
                                      bool in_runs) const {
  sockaddr_in address = to_socket_address(to);
  std::array<iovec, kMaxDatagramsInCall> slots;
  std::array<mmsghdr, kMaxMessagesInCall> messages;
  std::array<RunControl, kMaxMessagesInCall> controls;
  const std::size_t total = std::min(datagrams.size(), slots.size());
  for (std::size_t i = 0; i < total; ++i) {
    slots[i] = {const_cast<std::byte*>(datagrams[i].data()), datagrams[i].size()};
  }
  std::size_t count = 0;
  for (std::size_t first = 0; first < total && count < messages.size(); ++count) {
    const auto size_at = [&](std::size_t index) { return datagrams[first + index].size(); };
    const std::size_t length = in_runs ? run_length(total - first, size_at) : 1;
    messages[count] = {.msg_hdr = {&address, sizeof address, &slots[first], length}};
    if (length > 1) send_as_run(messages[count].msg_hdr, controls[count], size_at(0));
    first += length;
  }
  const int accepted = sendmmsg(socket_.get(), messages.data(), count, 0);
  std::size_t sent = 0;
  for (int i = 0; i < accepted; ++i) sent += messages[i].msg_hdr.msg_iovlen;
  return sent;
}

Burst::Burst() {
  for (std::size_t i = 0; i < kMessages; ++i) {
    auto& [room, source, control] = envelopes_[i];
    room = {&room_[i * kMaxMessage], kMaxMessage};
    messages_[i].msg_hdr = {&source, sizeof source, &room, 1, &control, sizeof control};
  }
}

std::size_t Burst::receive(const DatagramSocket& socket) {
  const int count = recvmmsg(socket.descriptor(), messages_.data(), kMessages, 0, nullptr);
  is_full_ = count == kMessages;
  datagrams_.clear();
  for (int i = 0; i < count; ++i) {
    const std::size_t size = datagram_size(messages_[i]);
    Bytes rest{&room_[i * kMaxMessage], messages_[i].msg_len};
    do {
      datagrams_.push_back(
          {rest.first(std::min(size, rest.size())), to_endpoint(envelopes_[i].source)});
      rest = rest.subspan(datagrams_.back().bytes.size());
    } while (!rest.empty());
    messages_[i].msg_hdr.msg_controllen = sizeof(RunControl);
  }
  return datagrams_.size();
}

}  // namespace penstock::client
