#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "matcher/index/burst.h"

namespace penstock::matcher {

/// How to turn a quad of one layout's fields into keys, whatever their widths and byte order.
struct QuadRecipe {
  Quad shuffle{};  ///< for each byte of a key, the byte of its window to take, or 0x80 for none
  Quad sign{};     ///< `(word ^ sign) + bias` extends a sign, and moves zero to `kSignedZero`
  Quad bias{};
  Quad is_text{};  ///< all ones where trailing padding is to be cleared
  std::array<std::uint16_t, kQuad> window{};
};

/// Reads the keys of a burst's events in place, each by its own layout. Immutable.
class KeyReader {
 public:
  KeyReader(const schemas::Schema& schema, std::vector<Column> columns);

  [[nodiscard]] std::span<const Column> columns() const { return columns_; }
  BurstKeys read(std::span<const schemas::Event> events, BurstKeys::Storage& storage) const;

  /// A bit for each column that the event has.
  [[nodiscard]] std::uint64_t present(const schemas::Event& event) const {
    return columns_of_layout_[event.layout->index] |
           std::uint64_t{event.resolved != schemas::kNoField} << looked_up_;
  }

 private:
  void wrap_to_day(ColumnId column, std::span<const schemas::Event> events, BurstKeys keys) const;

  const schemas::Schema& schema_;
  std::vector<Column> columns_;
  ColumnId looked_up_ = kSpareColumn;
  std::vector<ColumnId> times_of_day_;
  std::vector<std::vector<QuadRecipe>> recipes_;  ///< for each quad to read, for each layout
  std::vector<std::uint64_t> columns_of_layout_;
};

}  // namespace penstock::matcher
