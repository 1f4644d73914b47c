#include "nic/kernel/sockets.h"

#include <linux/sock_diag.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "base/udp_runs.h"

namespace penstock::nic {
namespace {

ip_mreqn membership(Ipv4 group, const Attachment& attachment) {
  return {.imr_multiaddr = {htonl(group.value)},
          .imr_address = {htonl(attachment.address.value)},
          .imr_ifindex = attachment.interface};
}

std::string bind_error_text() {
  if (errno == EADDRINUSE) return "the address is already in use";
  if (errno == EADDRNOTAVAIL) return "it is not an address of this machine";
  return errno_text();
}

}  // namespace

Result<FileDescriptor> open_listening_socket(Endpoint address, const Attachment& attachment) {
  TRY_ASSIGN(FileDescriptor socket, open_udp_socket());
  enlarge_receive_buffer(socket);
  enlarge_send_buffer(socket);
  accept_runs(socket);
  const bool is_group = address.address.is_multicast();
  if (is_group) {
    // Others may listen to a group too, but what they join on other interfaces is not for us.
    set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    set_option(socket, IPPROTO_IP, IP_MULTICAST_ALL, 0);
  }
  if (!bind_to(socket, address)) {
    return fail("cannot listen on {}: {}", to_string(address), bind_error_text());
  }
  if (is_group &&
      !set_option(socket, IPPROTO_IP, IP_ADD_MEMBERSHIP, membership(address.address, attachment))) {
    return fail("cannot join {} at {}: {}", to_string(address.address),
                to_string(attachment.address), errno_text());
  }
  return socket;
}

Result<FileDescriptor> open_sending_socket(const Attachment& attachment) {
  TRY_ASSIGN(FileDescriptor socket, open_udp_socket());
  enlarge_send_buffer(socket);
  if (!bind_to(socket, {.address = attachment.address}) ||
      !set_option(socket, IPPROTO_IP, IP_MULTICAST_IF, membership({}, attachment)) ||
      !set_option(socket, IPPROTO_IP, IP_MULTICAST_TTL, attachment.multicast_ttl)) {
    return fail("cannot send from {}: {}", to_string(attachment.address), bind_error_text());
  }
  return socket;
}

std::size_t granted_receive_buffer() {
  const Result<FileDescriptor> probe = open_udp_socket();
  if (!probe) return 0;
  enlarge_receive_buffer(*probe);
  int bytes = 0;
  socklen_t size = sizeof bytes;
  getsockopt(probe->get(), SOL_SOCKET, SO_RCVBUF, &bytes, &size);
  return bytes;
}

std::uint64_t kernel_drops(const FileDescriptor& socket) {
  std::array<std::uint32_t, SK_MEMINFO_VARS> memory{};
  socklen_t size = sizeof memory;
  getsockopt(socket.get(), SOL_SOCKET, SO_MEMINFO, memory.data(), &size);
  return memory[SK_MEMINFO_DROPS];
}

}  // namespace penstock::nic
