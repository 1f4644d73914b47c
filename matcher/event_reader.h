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
    std::size_t least_size = SIZE_MAX;  ///< a shorter event takes the slow way
    schemas::Slot looked_up;
  };

  struct Table {
    std::uint64_t* values;
    bool* is_known;
    schemas::FieldId field;

    bool resolve(schemas::Event& event, std::size_t key, const schemas::Slot& slot) const;
  };

  bool read_unusual(Bytes bytes, schemas::Event& event, Tally& tally);
  [[nodiscard]] Table table() const;

  const schemas::Schema& schema_;
  std::array<Shape, 256> shapes_;
  std::size_t key_offset_ = 0;
  std::uint16_t key_mask_ = 0;  ///< 0 without a lookup, so that every key is
  ZeroedArray<std::uint64_t> values_;
  ZeroedArray<bool> is_known_;
};

}  // namespace penstock::matcher
