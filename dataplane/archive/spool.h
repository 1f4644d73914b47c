#pragma once

#include <atomic>

#include "base/zeroed_array.h"
#include "journal/disk/block.h"

namespace penstock::dataplane {

/// Takes blocks from one worker to the thread that writes them to the disk.
///
/// They are stored in whole lines that go straight to memory, so they neither wait for it nor push
/// the index out of the cache. Allocates only when it is made.
class Spool {
 public:
  Spool(std::size_t capacity, Paging paging) : lines_{capacity / kCacheLine, paging} {}

  // For the worker.
  /// The payload is `front`, of under a line, and then `body`. False if there is no room.
  bool push(const journal::Head& head, Bytes body, Bytes front = {});
  /// Lets the reader have those. It waits for memory, so once will do for a poll.
  void publish();
  [[nodiscard]] std::size_t room() const {
    return (lines_.size() - (pushed_ - released())) * kCacheLine;
  }
  [[nodiscard]] std::size_t capacity() const { return lines_.size() * kCacheLine; }

  // For the reader. What it has taken stays where it is until `release`.
  /// Null if there is none. The payload follows it.
  const journal::Head* take();
  // Release: all that was read comes before its room's reuse.
  void release() { tail_.store(taken_, std::memory_order_release); }

 private:
  struct alignas(kCacheLine) Line {
    std::array<std::byte, kCacheLine> bytes;
  };

  [[nodiscard]] std::uint64_t released() const { return tail_.load(std::memory_order_acquire); }

  ZeroedArray<Line> lines_;

  // All count lines.
  alignas(kCacheLine) std::uint64_t pushed_ = 0;
  std::size_t push_at_ = 0;
  std::uint64_t published_ = 0;
  std::uint64_t known_tail_ = 0;
  alignas(kCacheLine) std::atomic<std::uint64_t> head_{0};
  alignas(kCacheLine) std::atomic<std::uint64_t> tail_{0};
  std::uint64_t taken_ = 0;
};

}  // namespace penstock::dataplane
