#include "tests/nic/environment.h"

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "nic/kernel/sockets.h"

namespace penstock::nic {
namespace {

bool isolated = false;
thread_local std::uint64_t allocations = 0;

bool enter_namespace() {
  if (unshare(CLONE_NEWNET) == 0) return true;
  const uid_t user = getuid();
  if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0) return false;
  std::ofstream{"/proc/self/uid_map"} << "0 " << user << " 1";
  return true;
}

bool raise_loopback() {
  ifreq request{.ifr_ifrn = {"lo"}};
  request.ifr_flags = IFF_UP;
  return ioctl(must(open_udp_socket()).get(), SIOCSIFFLAGS, &request) == 0;
}

// In this order, because a process with DPDK's threads can no longer enter a user namespace.
class Environment : public testing::Environment {
  void SetUp() override {
    isolated = enter_namespace() && raise_loopback();
    ASSERT_EQ(error_of(start_dpdk({})), "no error");
  }
};

[[maybe_unused]] const auto* const kEnvironment = AddGlobalTestEnvironment(new Environment);

std::uint64_t total(const Port& port, std::string_view prefix) {
  std::uint64_t sum = 0;
  for (const Reading& reading : port.readings()) {
    if (reading.name.starts_with(prefix)) sum += reading.value;
  }
  return sum;
}

}  // namespace

bool is_isolated() { return isolated; }
std::uint64_t heap_allocations() { return allocations; }

Mbuf payload_of(Pools& pools, std::string_view text) {
  Mbuf payload = pools.allocate();
  if (!payload || !append(payload.get(), bytes_of(text))) throw std::runtime_error{"no buffer"};
  return payload;
}

void collect(std::span<const Datagram> datagrams, Texts& into) {
  for (const Datagram& datagram : datagrams) into.emplace_back(text_of(datagram.payload));
}

std::uint64_t count(const Port& port, std::string_view name) {
  for (const Reading& reading : port.readings()) {
    if (reading.name == name) return reading.value;
  }
  throw std::runtime_error{fmt::format("no counter {}", name)};
}

testing::AssertionResult counters_add_up(const Port& port) {
  const std::uint64_t in =
      count(port, "rx_delivered") + count(port, "rx_control") + total(port, "rx_dropped");
  const std::uint64_t out = count(port, "tx_sent") + total(port, "tx_dropped");
  if (in == count(port, "rx_packets") && out == count(port, "tx_packets")) {
    return testing::AssertionSuccess();
  }
  auto failure = testing::AssertionFailure();
  for (const Reading& reading : port.readings()) {
    failure << reading.name << '=' << reading.value << ' ';
  }
  return failure;
}

}  // namespace penstock::nic

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
[[gnu::noinline]] void* operator new(std::size_t size) {
  ++penstock::nic::allocations;
  if (void* block = std::malloc(size)) return block;
  throw std::bad_alloc{};
}

[[gnu::noinline]] void* operator new(std::size_t size, const std::nothrow_t& /*unused*/) noexcept {
  return std::malloc(size);
}

[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::size_t /*size*/) noexcept {
  std::free(block);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
