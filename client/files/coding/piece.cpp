#include "client/files/coding/piece.h"

#include <isa-l/erasure_code.h>

#include <algorithm>

namespace penstock::client::files {
namespace {

constexpr std::size_t kWidestVector = 64;

/// ISA-L has no const.
unsigned char* to_isal(Bytes bytes) {
  return reinterpret_cast<unsigned char*>(const_cast<std::byte*>(bytes.data()));
}

/// Blocks of one size, each with a weight.
class Terms {
 public:
  void add(Bytes block, std::uint8_t weight) {
    if (weight == 0) return;
    blocks_[count_] = to_isal(block);
    weights_[count_++] = weight;
  }

  void sum_into(Bytes sum) {
    unsigned char* start = to_isal(sum);
    if (count_ == 0) return void(std::fill_n(start, sum.size(), 0));
    ec_init_tables(count_, 1, weights_.data(), tables_.data());
    ec_encode_data(static_cast<int>(sum.size()), count_, 1, tables_.data(), blocks_.data(), &start);
  }

  /// Each of them gains that block times its own weight.
  void add_to_each(Bytes block) {
    if (count_ == 0) return;
    ec_init_tables(1, count_, weights_.data(), tables_.data());
    ec_encode_data_update(static_cast<int>(block.size()), 1, count_, 0, tables_.data(),
                          to_isal(block), blocks_.data());
  }

 private:
  static constexpr std::size_t kTableSize = 32;

  int count_ = 0;
  std::array<unsigned char*, kBlocks> blocks_{};
  Mix weights_{};
  std::array<unsigned char, kBlocks * kTableSize> tables_{};
};

}  // namespace

std::size_t Piece::block_size() const {
  return (size_ + kBlocks * kWidestVector - 1) / (kBlocks * kWidestVector) * kWidestVector;
}

/// One step of Gauss-Jordan elimination, done to the blocks as `Span::add` does it to the mixes.
bool Piece::add(const Mix& mix, Bytes block) {
  const Mix left = span_.residue(mix);
  const std::size_t column = leading_column(left);
  if (column == kBlocks) return false;
  blocks_.resize(kBlocks * block_size());

  const std::uint8_t scale = gf_inv(left[column]);
  Terms reduced;
  Terms cleared;
  reduced.add(block, scale);
  for (std::size_t held = 0; held < kBlocks; ++held) {
    if (!span_.has_row(held)) continue;
    reduced.add(block_at(held), gf_mul(mix[held], scale));
    cleared.add(block_at(held), span_.row(held)[column]);
  }
  reduced.sum_into(block_at(column));
  cleared.add_to_each(block_at(column));
  return span_.add(mix);
}

void Piece::make(const Mix& mix, std::vector<std::byte>& block) const {
  Terms terms;
  for (std::size_t held = 0; held < kBlocks; ++held) {
    if (span_.has_row(held)) terms.add(block_at(held), mix[held]);
  }
  block.resize(block_size());
  terms.sum_into(block);
}

MutableBytes Piece::fill() {
  span_ = Span::whole();
  blocks_.resize(kBlocks * block_size());
  return MutableBytes{blocks_}.first(size_);
}

}  // namespace penstock::client::files
