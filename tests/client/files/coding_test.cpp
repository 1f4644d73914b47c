#include <gmock/gmock.h>

#include "client/files/coding/piece.h"

namespace penstock::client::files {
namespace {

/// Long multiplication modulo x^8 + x^4 + x^3 + x^2 + 1.
std::uint8_t times(unsigned a, unsigned b) {
  unsigned product = 0;
  for (; b != 0; b >>= 1, a = (a << 1) ^ (a >= 0x80 ? 0x11D : 0)) product ^= (b & 1) * a;
  return product;
}

std::vector<std::byte> plain_mix(Bytes bytes, std::size_t block_size, const Mix& mix) {
  std::vector<std::byte> block(block_size);
  for (std::size_t i = 0; i < bytes.size(); ++i)
    block[i % block_size] ^=
        std::byte{times(std::to_integer<unsigned>(bytes[i]), mix[i / block_size])};
  return block;
}

TEST(Piece, MixesAsLongMultiplicationDoesHoweverLittleItHas) {
  for (const std::size_t size : {1, 63, 1024, 1025, 5000}) {
    SCOPED_TRACE(size);
    Random random{size};
    std::vector<std::byte> bytes(size);
    for (std::byte& each : bytes) each = static_cast<std::byte>(random());
    Piece piece{size};
    std::vector<std::byte> made;
    while (!piece.span().is_whole()) {
      Mix mix = Span::whole().pick(random);
      // So that rows lead in any order.
      std::fill_n(mix.begin(), random() % kBlocks, 0);
      const bool is_new = !piece.span().contains(mix);
      EXPECT_EQ(piece.add(mix, plain_mix(bytes, piece.block_size(), mix)), is_new);
      const Mix remix = piece.span().pick(random);
      piece.make(remix, made);
      ASSERT_EQ(made, plain_mix(bytes, piece.block_size(), remix));
    }
    EXPECT_THAT(piece.bytes(), ::testing::ElementsAreArray(bytes));
  }
}

TEST(Span, GrowsOnlyByWhatItCouldNotMake) {
  Span span;
  EXPECT_FALSE(span.add(Mix{}));
  EXPECT_TRUE(span.add(Mix{0, 2, 4}));
  EXPECT_TRUE(span.add(Mix{1, 0, 1}));
  EXPECT_FALSE(span.add(Mix{1, 1, 3}));
  EXPECT_FALSE(span.contains(Mix{1, 1, 2}));
  EXPECT_EQ(span.rank(), 2);
}

}  // namespace
}  // namespace penstock::client::files
