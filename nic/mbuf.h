#pragma once

#include <rte_mbuf.h>

#include <memory>

namespace penstock::nic {

struct FreeMbuf {
  void operator()(rte_mbuf* chain) const { rte_pktmbuf_free(chain); }
};

/// Owns an mbuf and the segments chained to it.
using Mbuf = std::unique_ptr<rte_mbuf, FreeMbuf>;

}  // namespace penstock::nic
