#include "ctl/penctl/feed/sending/udp.h"

#include <net/if.h>

#include <cerrno>

#include "base/udp_socket.h"

namespace penstock::penctl {
namespace {

Result<> send_multicast_by(const FileDescriptor& socket, const std::string& interface) {
  ip_mreqn choice{.imr_ifindex = static_cast<int>(if_nametoindex(interface.c_str()))};
  if (const Result<Ipv4> address = parse_ipv4(interface)) {
    choice.imr_address.s_addr = htonl(address->value);
  }
  const bool named = choice.imr_ifindex != 0 || choice.imr_address.s_addr != INADDR_ANY;
  if (named && set_option(socket, IPPROTO_IP, IP_MULTICAST_IF, choice)) return {};
  return fail("no interface of this host has the name or address '{}'", interface);
}

}  // namespace

Result<UdpSender> UdpSender::open(Endpoint to, const std::string& interface) {
  TRY_ASSIGN(FileDescriptor socket, open_udp_socket(Blocking::kYes));
  TRY(send_multicast_by(socket, interface));
  const sockaddr_in address = to_socket_address(to);
  if (connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return fail("cannot send to {}: {}", to_string(to), errno_text());
  }
  return UdpSender{std::move(socket), to};
}

Result<> UdpSender::send(Bytes datagram) {
  while (::send(socket_.get(), datagram.data(), datagram.size(), 0) < 0) {
    // A refusal is news of an earlier datagram. This one has yet to be sent.
    if (errno == ECONNREFUSED) {
      refused_ = true;
    } else if (errno != EINTR) {
      return fail("cannot send to {}: {}", to_string(to_), errno_text());
    }
  }
  return {};
}

}  // namespace penstock::penctl
