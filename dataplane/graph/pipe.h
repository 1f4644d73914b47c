#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/bytes.h"
#include "base/counter.h"
#include "base/format_id.h"
#include "base/zeroed_array.h"
#include "schemas/event.h"

namespace penstock::dataplane {

/// One entry of a pipe. Its bytes follow it in memory.
struct Item {
  enum class Kind : std::uint8_t {
    kEvent,        ///< checked already, in its sender's layout
    kOutput,       ///< of the channel's code, in the schema's own layout
    kForConsumer,  ///< an event that subscribers are to run the code on
    kGap,          ///< a count
    kFeed,         ///< a `FeedState`, for all that follows
    kEndOfSession,
    kPacket,  ///< for a capture
    // For a detour.
    kBeginSession,
    kAdoption,  ///< of the order that `turn` names, with what is left of it, if anything
    kFence,
    kJoin,
    kForcedJoin,
    kCaughtUp,
    kNextLap,  ///< the pipe's own
  };

  Kind kind = Kind::kEvent;
  bool is_resolved = false;
  std::uint16_t layout = 0;  ///< a position among its binding's
  std::uint32_t size = 0;
  FormatId format{};
  std::uint64_t turn = 0;  ///< orders the items of a merge; for a detour, a journal's position
  std::array<std::byte, 8> resolved_text{};

  static Item describing(const schemas::Event& event);
  /// The binding is to the item's format, and of a schema like the one that it was read by.
  [[nodiscard]] schemas::Event event(const schemas::Schema& schema,
                                     const schemas::Binding& binding) const;

  [[nodiscard]] bool is_event() const { return kind <= Kind::kForConsumer; }
  [[nodiscard]] Bytes bytes() const { return {reinterpret_cast<const std::byte*>(this + 1), size}; }
  template <typename T>
  [[nodiscard]] T as() const {
    T value;
    std::memcpy(&value, bytes().data(), sizeof value);
    return value;
  }
};

/// A bounded queue from one worker to another, or to itself. It holds copies, so a slow reader
/// keeps no packet from the port. Allocates only when it is made.
class Pipe {
 public:
  explicit Pipe(std::size_t capacity, Paging paging = Paging::kSparse)
      : bytes_{capacity / sizeof(Item) * sizeof(Item), paging} {}

  /// For the writer. False unless `spare` bytes would still be free.
  bool push(Item item, Bytes bytes, std::size_t spare = 0);
  /// The same in two steps. The first returns where the item's bytes go, or null, and may repeat.
  std::byte* claim(Item item, std::size_t size, std::size_t spare = 0);
  // Release: a reader that sees the head must also see the item.
  void publish() { head_.store(claimed_, std::memory_order_release); }

  // For the reader. What it has taken stays where it is until `release`.
  [[nodiscard]] const Item* peek();
  void take(const Item& item);
  void release();

  // For any thread. The two positions count bytes, and never go back.
  [[nodiscard]] std::uint64_t written() const { return head_.load(std::memory_order_acquire); }
  [[nodiscard]] std::uint64_t released() const { return tail_.load(std::memory_order_acquire); }
  [[nodiscard]] bool is_empty() const { return released() == written(); }
  [[nodiscard]] std::uint64_t queued_bytes() const;
  [[nodiscard]] std::uint64_t queued_events() const;
  [[nodiscard]] std::uint64_t events() const { return pushed_.value(); }

 private:
  /// A pipe that is empty beyond this starts a new lap, and so stays in the cache.
  static constexpr std::size_t kWarmBytes = 128 << 10;
  static constexpr std::uint64_t kNowhere = UINT64_MAX;

  static std::size_t room_for(std::size_t size) {
    return (size + 2 * sizeof(Item) - 1) / sizeof(Item) * sizeof(Item);
  }
  [[nodiscard]] std::uint64_t next_lap(std::uint64_t position) const {
    return position - position % bytes_.size() + bytes_.size();
  }
  /// Where the oldest item is, if all before `position` have been released.
  [[nodiscard]] std::uint64_t past_skip(std::uint64_t position) const {
    return position == skipped_at_.load(std::memory_order_relaxed) ? next_lap(position) : position;
  }

  ZeroedArray<std::byte> bytes_;

  alignas(kCacheLine) std::atomic<std::uint64_t> head_{0};
  /// Where the latest lap was cut short. Not an item, which would be in the way of the next lap.
  std::atomic<std::uint64_t> skipped_at_{kNowhere};
  std::size_t head_offset_ = 0;
  std::uint64_t claimed_ = 0;
  std::uint64_t known_tail_ = 0;
  Counter pushed_;

  alignas(kCacheLine) std::atomic<std::uint64_t> tail_{0};
  std::uint64_t next_ = 0;
  std::size_t next_offset_ = 0;
  std::uint64_t known_head_ = 0;
  Counter taken_;
};

}  // namespace penstock::dataplane
