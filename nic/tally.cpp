#include "nic/tally.h"

namespace penstock::nic {
namespace {

constexpr auto kNames = std::to_array({
    "rx_packets",
    "rx_delivered",
    "rx_control",
    "rx_dropped_malformed",
    "rx_dropped_checksum",
    "rx_dropped_fragment",
    "rx_dropped_other_vlan",
    "rx_dropped_other_protocol",
    "rx_dropped_no_listener",
    "rx_dropped_too_long",
    "rx_dropped_worker_busy",
    "tx_packets",
    "tx_sent",
    "tx_dropped_queue_full",
    "tx_dropped_unreachable",
    "tx_dropped_too_long",
    "tx_dropped_no_buffer",
    "tx_dropped_error",
});
static_assert(kNames.size() == Tally::kCounts);

}  // namespace

void Tally::add_to(Readings& totals) const {
  totals.resize(kCounts);
  for (std::size_t i = 0; i < kCounts; ++i) {
    totals[i].name = kNames[i];
    totals[i].value += counters_[i].value();
  }
}

}  // namespace penstock::nic
