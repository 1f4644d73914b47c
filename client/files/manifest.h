#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"

namespace penstock::client::files {

inline constexpr std::uint32_t kPieceSize = 1 << 20;
inline constexpr std::uint32_t kMaxPieces = 1 << 20;

using PieceIndex = std::uint32_t;
using Digest = std::array<std::uint8_t, 32>;

/// BLAKE2b-256.
Digest digest_of(Bytes bytes);

/// Enough to tell a file from any other.
struct Content {
  std::uint64_t size = 0;
  std::uint32_t piece_size = kPieceSize;
  Digest digest{};  ///< of its pieces' digests

  [[nodiscard]] PieceIndex pieces() const { return (size + piece_size - 1) / piece_size; }
  [[nodiscard]] std::uint64_t offset_of(PieceIndex piece) const {
    return std::min(std::uint64_t{piece} * piece_size, size);
  }
  [[nodiscard]] std::size_t size_of(PieceIndex piece) const {
    return offset_of(piece + 1) - offset_of(piece);
  }
  bool operator==(const Content&) const = default;
};

/// Refuses sizes past the limits.
Result<> check(const Content& content);

struct Manifest {
  Content content;
  std::vector<Digest> digests;  ///< one for each piece

  [[nodiscard]] Digest digest() const { return digest_of(std::as_bytes(std::span{digests})); }
  [[nodiscard]] bool matches(PieceIndex piece, Bytes bytes) const {
    return digest_of(bytes) == digests[piece];
  }
};

}  // namespace penstock::client::files
