#pragma once

#include <cstddef>
#include <cstdint>

#include "base/zeroed_array.h"
#include "matcher/burst.h"
#include "matcher/memory/keys.h"

namespace penstock::matcher {

/// Counts each key's recent events, on their own time. Used by one thread. Never allocates.
///
/// It keeps the time of each, in a pool that all keys share. When that is full, some key's oldest
/// makes way, and that key's count is unknown for as long as the event would have been in it.
class Window {
 public:
  /// An event counts until its key's time is `length` later.
  Window(Key length, std::size_t slots, std::size_t capacity);

  /// The count at this event. A key's time never runs backwards.
  Recollection step(KeySlot key, Key time, bool is_counted);

 private:
  using Link = std::uint32_t;
  static constexpr Link kNone = 0;

  struct Mark {
    Key time = 0;
    Link next = kNone;
  };

  struct Queue {
    std::uint32_t session = 0;
    std::uint32_t count = 0;
    Link oldest = kNone;
    Link newest = kNone;
    Key now = 0;
    Recollection lost;  ///< the time of the latest event that made way
  };

  void push(Queue& queue);
  void pop(Queue& queue);
  bool make_room();

  Key length_;
  ZeroedArray<Queue> queues_;
  ZeroedArray<Mark> marks_;
  std::uint32_t session_ = 0;
  Link ever_used_ = 0;
  Link free_ = kNone;
  Slot highest_ = kNoSlot;
  Slot victim_ = kNoSlot;
};

}  // namespace penstock::matcher
