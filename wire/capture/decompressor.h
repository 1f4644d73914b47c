#pragma once

#include <cstddef>
#include <memory>

#include "base/bytes.h"
#include "base/result.h"

namespace penstock::wire::capture {

/// Unpacks gzip, xz or zstd as it arrives, through any number of concatenated members.
class Decompressor {
 public:
  static constexpr std::size_t kMagicSize = 6;

  /// The decompressor for a file that begins with `magic`, or none if it is not compressed.
  static std::unique_ptr<Decompressor> detect(Bytes magic);

  Decompressor() = default;
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  virtual ~Decompressor() = default;

  /// Shrinks `in` by what it read and `out` by what it wrote, also when it fails.
  Result<> unpack(Bytes& in, MutableBytes& out);

  /// Whether the input may end here.
  [[nodiscard]] bool between_members() const { return between_members_; }

 private:
  /// Returns whether a member ended, in which case the next call starts another.
  virtual Result<bool> step(Bytes& in, MutableBytes& out) = 0;

  bool between_members_ = true;
};

}  // namespace penstock::wire::capture
