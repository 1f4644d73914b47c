#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "nic/network.h"
#include "tests/support/must.h"

namespace penstock::nic {

/// Whether the process got a network namespace of its own, with only loopback in it.
bool is_isolated();

inline Endpoint at(std::string_view text) { return parse_endpoint(text).value(); }
inline Ipv4 ip(std::string_view text) { return parse_ipv4(text).value(); }

inline constexpr Endpoint kFeed{{0xEF010101}, 26400};     // 239.1.1.1
inline constexpr Endpoint kExchange{{0x0A000009}, 5000};  // 10.0.0.9

template <typename T>
std::string error_of(const Result<T>& result) {
  return result ? "no error" : result.error().message;
}

/// Polls until `done` holds. The limit only keeps a failure from hanging the suite.
bool eventually(const auto& done) {
  const Instant limit = Clock::now() + std::chrono::seconds{20};
  while (!done()) {
    if (Clock::now() > limit) return false;
  }
  return true;
}

using Texts = std::vector<std::string>;

Mbuf payload_of(Pools& pools, std::string_view text);
void collect(std::span<const Datagram> datagrams, Texts& into);

std::uint64_t count(const Port& port, std::string_view name);

/// Every packet that came in or was offered is under exactly one count. Holds only at rest.
testing::AssertionResult counters_add_up(const Port& port);

/// How often this thread has called `operator new`.
std::uint64_t heap_allocations();

}  // namespace penstock::nic
