#include "client/files/manifest.h"

#include <sodium.h>

#include "base/size.h"

namespace penstock::client::files {

Digest digest_of(Bytes bytes) {
  // It picks the processor's fastest code.
  [[maybe_unused]] static const int once = sodium_init();
  Digest digest;
  crypto_generichash(digest.data(), digest.size(),
                     reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), nullptr,
                     0);
  return digest;
}

Result<> check(const Content& content) {
  if (content.piece_size == 0 || content.piece_size > kPieceSize)
    return fail("its pieces have {} bytes, and may have 1 to {}", content.piece_size, kPieceSize);
  const std::uint64_t most = std::uint64_t{kMaxPieces} * content.piece_size;
  if (content.size > most)
    return fail("it has {} bytes, and the limit is {}", content.size, format_size(most));
  return {};
}

}  // namespace penstock::client::files
