#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "matcher/rules/columns.h"

namespace penstock::matcher {

class Lexicon;

/// How to turn a quad of one layout's fields into keys, whatever their widths and byte order.
struct QuadRecipe {
  static constexpr Key kNoBytes = 0x8080'8080'8080'8080;

  /// For each byte of a key, the byte of its window to take, or 0x80 for none.
  Quad shuffle{{kNoBytes, kNoBytes, kNoBytes, kNoBytes}};
  Quad sign{};  ///< `(word ^ sign) + bias` extends a sign, and moves zero to `kSignedZero`
  Quad bias{};
  Quad is_text{};  ///< all ones where trailing padding is to be cleared
  std::array<std::uint32_t, kQuad> window{};
};

/// Reads the keys of a burst's events in place, each by its own layout: with vectors where that
/// fixes a column's place, and otherwise by following the column's path. Immutable.
class KeyReader {
 public:
  struct Scratch {
    alignas(kCacheLine) BurstKeys::Storage keys;
    std::array<std::uint64_t, kBurst> found;  ///< the lanes that each event's layout left open
  };

  /// The schema and the lexicon must outlive the reader.
  KeyReader(const schemas::Schema& schema, std::span<const schemas::BindingPtr> senders,
            const Lexicon& lexicon, Columns columns);

  [[nodiscard]] const Columns& columns() const { return columns_; }
  BurstKeys read(const Burst& burst, Scratch& scratch) const;

  /// A bit for each lane that an event has, given what `read` found in it.
  [[nodiscard]] std::uint64_t present(const schemas::Event& event, std::uint64_t found) const {
    return fixed_[event.layout->index] | found |
           (event.resolved != schemas::kNoField ? looked_up_bit_ : 0);
  }

  /// One key of any column but those of patterns, if the event has it.
  [[nodiscard]] std::optional<Key> key_of(const Column& column, const Burst& burst,
                                          std::size_t event) const;

 private:
  [[nodiscard]] const Column& column_in(std::size_t lane) const {
    return columns_[columns_.by_lane[lane]].column;
  }
  void add_layout(const schemas::Layout& layout);
  void refine(Lane lane, std::span<const schemas::Event> events, BurstKeys keys) const;
  void find_varying(const Burst& burst, BurstKeys keys, Scratch& scratch) const;

  const schemas::Schema& schema_;
  const Lexicon& lexicon_;
  Columns columns_;
  std::uint64_t looked_up_bit_ = 0;
  std::vector<Lane> refined_;                     ///< those whose raw keys do not sort yet
  std::vector<std::vector<QuadRecipe>> recipes_;  ///< for each quad to read, for each layout

  // For each layout, a bit for each lane.
  std::vector<std::uint64_t> fixed_;
  std::vector<std::uint64_t> varying_;
  bool any_varies_ = false;
};

}  // namespace penstock::matcher
