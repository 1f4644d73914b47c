#pragma once

#include <vector>

#include "base/bytes.h"
#include "client/files/coding/span.h"

namespace penstock::client::files {

/// What a process has of one piece. Each coded block is worked in as it comes, so the piece can
/// give any mix of what it has so far, and is the plain bytes as soon as it is whole.
class Piece {
 public:
  /// It takes no memory until it has a block.
  explicit Piece(std::size_t size) : size_{size} {}

  [[nodiscard]] const Span& span() const { return span_; }
  [[nodiscard]] std::size_t block_size() const;

  /// The block has that size. False if it brings nothing new.
  bool add(const Mix& mix, Bytes block);
  /// The mix is in its span.
  void make(const Mix& mix, std::vector<std::byte>& block) const;

  /// Makes it whole, with bytes that the caller is to fill in.
  MutableBytes fill();
  /// Once it is whole.
  [[nodiscard]] Bytes bytes() const { return Bytes{blocks_}.first(size_); }

 private:
  [[nodiscard]] Bytes block_at(std::size_t column) const {
    return Bytes{blocks_}.subspan(column * block_size(), block_size());
  }

  std::size_t size_;
  Span span_;
  std::vector<std::byte> blocks_;  ///< one for each row of the span
};

}  // namespace penstock::client::files
