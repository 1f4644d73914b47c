#include "dataplane/channel/loading_bay.h"

namespace penstock::dataplane {
namespace {

using matcher::kBurst;

constexpr std::size_t kMaxBytesInBay = 1 << 20;
/// Lengths and padding take less than this, and a packet's header more.
constexpr std::ptrdiff_t kRoomBetweenNeighbours = 16;

bool follows(const Parcel& later, const Parcel& earlier) {
  if (later.buffer == nullptr || later.buffer != earlier.buffer) return false;
  const std::ptrdiff_t between = later.event.data() - std::to_address(earlier.event.end());
  return between > 0 && between < kRoomBetweenNeighbours && later.format == earlier.format;
}

}  // namespace

bool LoadingBay::prepare(std::span<const schemas::Event> burst, rte_mbuf* const* buffers,
                         const matcher::EventSet& wanted, std::uint64_t position) {
  std::size_t bytes = 0;
  for (const schemas::Event& event : burst) bytes += event.bytes.size();
  if (bytes > kMaxBytesInBay) return false;

  followers_ = {};
  for (std::size_t i = wanted.next(0); i != kBurst; i = wanted.next(i + 1)) {
    Parcel& parcel = parcels_[i];
    parcel.event = burst[i].bytes;
    parcel.format = &burst[i].format();
    parcel.described = &burst[i];
    parcel.position = position + i;
    parcel.buffer = buffers[i];
    if (i != 0 && wanted.has(i - 1) && follows(parcel, parcels_[i - 1])) followers_.add(i);
    if (log_ == nullptr) continue;
    places_[i] = parcel.logged.emplace(log_->append(parcel.format->id(), parcel.event)).place;
  }
  return true;
}

std::size_t LoadingBay::load(Stream& stream, const matcher::EventSet& events) {
  std::size_t count = 0;
  for (std::size_t first = events.next(0); first != kBurst;) {
    const std::size_t end = events.next_not_shared(followers_, first + 1);
    outbox_.add(stream, Convoy{{&parcels_[first], end - first}, &places_[first]});
    count += end - first;
    first = events.next(end);
  }
  return count;
}

}  // namespace penstock::dataplane
