#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/zeroed_array.h"
#include "schemas/event.h"

namespace penstock::matcher {

/// Makes events of a channel's bytes: checks each one, finds its layout, and resolves the schema's
/// lookup. Used by one thread. Never allocates.
class EventReader {
 public:
  struct Tally {
    std::size_t read = 0;
    std::size_t unresolved = 0;  ///< those with a key whose value is not known yet
  };

  explicit EventReader(const schemas::Schema& schema);

  /// Fills in `events`, and stops before the first that is bad.
  Tally read(std::span<const Bytes> input, const schemas::Binding& binding, schemas::Event* events);

  void forget();

  /// One key's value, as a checkpoint keeps it.
  struct Known {
    std::uint64_t key = 0;
    std::array<std::byte, 8> text{};
  };
  /// This one allocates.
  [[nodiscard]] std::vector<Known> known() const;
  void learn(std::span<const Known> values);

 private:
  /// A key's value. Both are as they lie in memory.
  struct Value {
    std::uint64_t padded = 0;  ///< as last carried; 0 sends its events the slow way
    std::array<std::byte, 8> text{};
  };

  bool read_slowly(Bytes bytes, const schemas::Binding& binding, schemas::Event& event,
                   Tally& tally);

  const schemas::Lookup lookup_;
  ZeroedArray<Value> values_;
  ZeroedArray<bool> is_known_;
  std::size_t keys_used_ = 0;
};

}  // namespace penstock::matcher
