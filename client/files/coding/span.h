#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <random>

namespace penstock::client::files {

/// A piece of a file is cut into so many blocks.
inline constexpr std::size_t kBlocks = 16;

/// A coded block is the sum of a piece's blocks, each times its weight here, in GF(2^8).
using Mix = std::array<std::uint8_t, kBlocks>;
using Random = std::mt19937_64;

/// All the mixes that can be made from some coded blocks, kept in reduced echelon form.
class Span {
 public:
  static const Span& whole();

  [[nodiscard]] std::size_t rank() const { return rank_; }
  [[nodiscard]] bool is_whole() const { return rank_ == kBlocks; }
  [[nodiscard]] bool contains(const Mix& mix) const { return combine(mix) == mix; }

  /// False if it could be made already.
  bool add(const Mix& mix);
  void add(const Span& other);

  /// One of its mixes, each as likely.
  Mix pick(Random& random) const;
  /// One that the other cannot make, if it has any.
  std::optional<Mix> pick_beyond(const Span& other, Random& random) const;

  /// The one mix of its basis that leads with a 1 in that column, or else zeros.
  [[nodiscard]] const Mix& row(std::size_t column) const { return rows_[column]; }
  [[nodiscard]] bool has_row(std::size_t column) const { return rows_[column][column] != 0; }
  /// What is left once its rows have been taken away.
  [[nodiscard]] Mix residue(Mix mix) const;

 private:
  [[nodiscard]] Mix combine(const Mix& weights) const;

  std::array<Mix, kBlocks> rows_{};
  std::size_t rank_ = 0;
};

/// Of its first weight that is not 0; `kBlocks` if there is none.
std::size_t leading_column(const Mix& mix);

}  // namespace penstock::client::files
