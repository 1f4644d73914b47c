#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/zeroed_array.h"
#include "schemas/event.h"

namespace penstock::matcher {

/// Makes events of a channel's bytes: finds each one's layout, and resolves the schema's lookup,
/// such as ITCH's `stock` for each `locate`. Used by one thread. Never allocates.
class EventReader {
 public:
  struct Tally {
    std::size_t read = 0;
    std::size_t unresolved = 0;  ///< those with a key whose value is not known yet
  };

  explicit EventReader(const schemas::Schema& schema);

  /// Fills in `events`, and stops before the first that is too short for its type.
  Tally read(std::span<const Bytes> input, schemas::Event* events);

  void forget();

 private:
  /// All that the usual event needs, found by its type in one step.
  struct Shape {
    const schemas::Layout* layout = nullptr;
    std::uint32_t least_size = 0;  ///< a shorter event takes the slow way
    std::uint16_t window = 0;      ///< these three read the looked-up field, or else 0
    std::uint8_t lead_bits = 0;
    std::uint64_t mask = 0;
  };

  /// A key's value. Both are as they lie in memory.
  struct Value {
    std::uint64_t padded = 0;  ///< as last carried; 0 sends its events the slow way
    std::array<std::byte, 8> text{};
  };

  bool read_slowly(Bytes bytes, schemas::Event& event, Tally& tally);

  const schemas::Schema& schema_;
  std::array<Shape, 256> shapes_;
  std::size_t key_offset_ = 0;
  std::uint16_t key_mask_ = 0;  ///< 0 without a lookup, so that every key is
  ZeroedArray<Value> values_;
  ZeroedArray<bool> is_known_;
  std::size_t keys_used_ = 0;
};

}  // namespace penstock::matcher
