#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/zeroed_array.h"
#include "matcher/memory/keys.h"
#include "wire/native/packet.h"

namespace penstock::dataplane {

/// The events that a shard's conflating streams have yet to send: for each stream a list in the
/// channel's order, where an event takes out an earlier one of its key and message type.
///
/// They are copies, as the history may move on by any amount while they wait.
/// Used by one worker. Allocates only when it is made.
class LatestValues {
 public:
  static constexpr std::size_t kLargestEvent = 65'535;

  /// It must be empty when it goes.
  class List {
   public:
    [[nodiscard]] std::uint64_t size() const { return size_; }
    /// How many at its front no later event will take out.
    [[nodiscard]] std::uint64_t frozen() const { return frozen_; }
    void freeze() {
      frozen_ = size_;
      round_ = 0;
    }

   private:
    friend class LatestValues;

    matcher::Slot first_ = matcher::kNoSlot;
    matcher::Slot last_ = matcher::kNoSlot;
    std::uint64_t size_ = 0;
    std::uint64_t frozen_ = 0;
    std::uint64_t round_ = 0;  ///< part of the names of those that are not frozen; 0 until needed
  };

  struct Value {
    wire::native::Record record;
    std::uint64_t position = 0;  ///< in the journal
  };

  enum class Outcome { kAdded, kReplaced, kNoRoom };

  LatestValues(const schemas::Schema& schema, std::size_t budget);

  /// A status message takes out nothing.
  Outcome put(List& list, const schemas::Event& event, std::uint64_t position);
  /// Takes out nothing either.
  Outcome put(List& list, wire::native::Record record) {
    return put(list, {++rounds_, 0}, {record});
  }

  /// The first, which lasts until the next call.
  Value take(List& list);

 private:
  using Slot = matcher::Slot;

  struct Entry {
    matcher::Digest name{};
    FormatId format{};
    std::uint64_t position = 0;
    Slot previous = 0;
    Slot next = 0;
    std::uint32_t first_block = 0;
    std::uint32_t size = 0;
  };

  struct Block {
    std::uint32_t next = 0;
    std::array<std::byte, 60> bytes{};
  };

  Outcome put(List& list, matcher::Digest name, Value value);
  void remove(List& list, Slot slot);

  const schemas::Schema& schema_;
  matcher::KeyNames keys_;
  ZeroedArray<Block> blocks_;  ///< counted from 1
  ZeroedArray<Entry> entries_;
  matcher::SlotTable names_;
  std::uint32_t free_block_ = 0;
  std::uint32_t blocks_ever_used_ = 0;
  std::size_t blocks_in_use_ = 0;
  std::uint64_t rounds_ = 0;
  ZeroedArray<std::byte> taken_{kLargestEvent + sizeof(Block)};
};

}  // namespace penstock::dataplane
