#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/zeroed_array.h"
#include "matcher/burst.h"
#include "matcher/memory/keys.h"

namespace penstock::matcher {

/// The latest values of one field, in a ring for each key. Used by one thread. Never allocates.
class FieldHistory {
 public:
  /// A ring cannot grow under a running worker, so a deeper filter gets a longer ring beside it.
  static constexpr std::array<unsigned, 3> kDepths{7, 31, kMaxHistorySteps};

  /// One key's ring.
  class Ring {
   public:
    [[nodiscard]] Recollection back(unsigned steps) const {
      if (steps > mark_.filled) return std::nullopt;
      return values_[mark_.next >= steps ? mark_.next - steps : mark_.next + depth_ - steps];
    }

    void push(Key value) {
      values_[mark_.next] = value;
      mark_.next = mark_.next + 1U == depth_ ? 0 : mark_.next + 1;
      mark_.filled += mark_.filled < depth_ ? 1 : 0;
      values_[-1] = std::bit_cast<Key>(mark_);
    }

   private:
    friend class FieldHistory;

    /// Lies in the word before the values.
    struct Mark {
      std::uint32_t session = 0;
      std::uint16_t next = 0;
      std::uint16_t filled = 0;
    };

    Key* values_ = nullptr;
    unsigned depth_ = 0;
    Mark mark_;
  };

  FieldHistory(const schemas::Path& path, unsigned depth, std::size_t slots)
      : path_{path}, depth_{depth}, words_{slots * (depth + 1)} {}

  [[nodiscard]] const schemas::Path& path() const { return path_; }
  [[nodiscard]] unsigned depth() const { return depth_; }

  Ring of(KeySlot key) {
    Ring ring;
    ring.values_ = &words_[std::size_t{key.slot} * (depth_ + 1) + 1];
    ring.depth_ = depth_;
    ring.mark_ = std::bit_cast<Ring::Mark>(ring.values_[-1]);
    if (ring.mark_.session != key.session) ring.mark_ = {.session = key.session};
    return ring;
  }

 private:
  schemas::Path path_;
  unsigned depth_;
  ZeroedArray<Key> words_;
};

}  // namespace penstock::matcher
