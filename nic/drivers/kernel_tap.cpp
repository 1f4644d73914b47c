#include "nic/drivers/kernel_tap.h"

#include <linux/if_packet.h>
#include <sys/socket.h>

#include <cstdlib>
#include <filesystem>

#include "nic/kernel/interface.h"

namespace penstock::nic {

Result<KernelTap> KernelTap::open(const config::Port& settings) {
  TRY_ASSIGN(const Interface found, find_interface(settings.interface, settings.mtu));
  KernelTap tap;
  tap.interface_ = found.index;
  tap.membership_ = FileDescriptor{socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0)};
  if (!tap.membership_) {
    return fail("cannot open interface '{}': {}; the {} driver needs root or CAP_NET_RAW",
                settings.interface, errno_text(), name_of(settings.driver));
  }
  const packet_mreq all{.mr_ifindex = found.index, .mr_type = PACKET_MR_ALLMULTI};
  if (setsockopt(tap.membership_.get(), SOL_PACKET, PACKET_ADD_MEMBERSHIP, &all, sizeof all) != 0) {
    return fail("cannot receive multicast on '{}': {}", settings.interface, errno_text());
  }
  return tap;
}

void KernelTap::find_driver_sockets() {
  std::error_code no_proc;
  for (const auto& entry : std::filesystem::directory_iterator{"/proc/self/fd", no_proc}) {
    const int descriptor = std::atoi(entry.path().filename().c_str());
    sockaddr_ll bound{};
    socklen_t size = sizeof bound;
    if (getsockname(descriptor, reinterpret_cast<sockaddr*>(&bound), &size) == 0 &&
        bound.sll_family == AF_PACKET && bound.sll_ifindex == interface_) {
      driver_sockets_.push_back(descriptor);
    }
  }
}

std::uint64_t KernelTap::drops() {
  for (const int descriptor : driver_sockets_) {
    tpacket_stats since_last{};
    socklen_t size = sizeof since_last;
    getsockopt(descriptor, SOL_PACKET, PACKET_STATISTICS, &since_last, &size);
    drops_ += since_last.tp_drops;
  }
  return drops_;
}

}  // namespace penstock::nic
