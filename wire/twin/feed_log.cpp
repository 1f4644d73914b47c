#include "wire/twin/feed_log.h"

#include <cstring>

namespace penstock::wire::twin {

// A quarter is for the index, so that packets of two small events fill both parts alike.
FeedLog::FeedLog(std::size_t budget, std::endian byte_order)
    : byte_order_{byte_order}, bytes_{budget - budget / 4}, runs_{budget / 4 / sizeof(Run)} {}

void FeedLog::append(Sequence first, std::span<const Bytes> events) {
  const Bytes blocks{with_length(events.front()).data(), std::to_address(events.back().end())};
  if (const std::size_t left = bytes_.size() - head_ % bytes_.size(); blocks.size() > left) {
    head_ += left;
  }
  const std::uint64_t place = head_;
  head_ += blocks.size();
  while (oldest_ != newest_ &&
         (newest_ - oldest_ == runs_.size() || head_ - run(oldest_).place > bytes_.size())) {
    ++oldest_;
  }
  std::memcpy(&bytes_[place % bytes_.size()], blocks.data(), blocks.size());
  run(newest_++) = {first, place, static_cast<std::uint32_t>(events.size())};
}

Sequence FeedLog::first_held() const {
  return oldest_ == newest_ ? kMaxSequence : run(oldest_).first;
}

Blocks FeedLog::copy(Sequence first, std::uint16_t count, MutableBytes to) const {
  Blocks copied;
  for (std::uint64_t index = first_ending_after(first); index != newest_; ++index) {
    const Run& each = run(index);
    if (each.first > first + copied.count) break;
    const std::byte* block = &bytes_[each.place % bytes_.size()];
    for (std::uint32_t i = 0; i < each.count; ++i) {
      const std::size_t size = kLengthSize + load<std::uint16_t>(block, byte_order_);
      if (each.first + i >= first) {
        if (copied.count == count || copied.size + size > to.size()) return copied;
        std::memcpy(&to[copied.size], block, size);
        copied.size += size;
        ++copied.count;
      }
      block += size;
    }
  }
  return copied;
}

std::uint64_t FeedLog::first_ending_after(Sequence number) const {
  std::uint64_t low = oldest_;
  for (std::uint64_t high = newest_; low < high;) {
    const std::uint64_t middle = low + (high - low) / 2;
    if (run(middle).first + run(middle).count > number) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

}  // namespace penstock::wire::twin
