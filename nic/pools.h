#pragma once

#include <cstddef>

#include "base/bytes.h"
#include "nic/mbuf.h"

namespace penstock::nic {

/// One worker's supply of mbufs for sending. Both calls return null when the pool is dry.
class Pools {
 public:
  /// An empty mbuf with room for the largest payload of any port, and headroom for its headers.
  Mbuf allocate();

  /// An indirect mbuf over `bytes`, which lie in `buffer` and stay valid as long as it lives.
  /// Also null when the buffer's reference count is near its limit.
  Mbuf share(rte_mbuf* buffer, Bytes bytes);

  /// How many mbufs `allocate` can have out at once.
  [[nodiscard]] std::size_t capacity() const;
};

}  // namespace penstock::nic
