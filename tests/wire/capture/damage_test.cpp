#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "tests/wire/capture/recordings.h"

namespace penstock::wire::capture {
namespace {

using testing::HasSubstr;

TEST(CutShort, GivesTheWholeRecordsAndTheOffsetOfTheNext) {
  const Blobs packets = frames(3);
  const Blobs two{packets[0], packets[1]};
  for (const auto& [whole, longer] :
       {std::pair{pcap(two), pcap(packets)}, std::pair{Pcapng{}.file(two), Pcapng{}.file(packets)},
        std::pair{length_prefixed(events(1, 20)), length_prefixed(events(1, 21))}}) {
    for (std::size_t size = whole.size() + 1; size < longer.size(); ++size) {
      const Outcome outcome = read(longer.substr(0, size));
      ASSERT_EQ(outcome.events, events(1, 20)) << size;
      ASSERT_THAT(outcome.warnings, HasSubstr(fmt::format("at offset {}\n", whole.size())));
      ASSERT_EQ(outcome.error, "");
    }
  }
}

TEST(CutShort, ACompressedFileGivesWhatCanBeUnpacked) {
  const Blob plain = length_prefixed(events(1, 50'000));
  for (const Blob& packed : {gzip(plain), xz(plain), zstd(plain)}) {
    for (const std::size_t size : {packed.size() * 3 / 4, packed.size() - 1}) {
      const Outcome outcome = read(packed.substr(0, size));
      const std::size_t count = outcome.events.size();
      EXPECT_GT(count, 25'000);
      EXPECT_TRUE(outcome.events == events(1, count));
      EXPECT_THAT(outcome.warnings, HasSubstr(fmt::format("offset {} of the decompressed",
                                                          count * (kEventSize + 2))));
    }
    EXPECT_THAT(read(packed.substr(0, 8)).error, HasSubstr("cut short before its first record"));
  }
}

TEST(Damage, AWrongChecksumFailsAfterTheEvents) {
  Blob packed = gzip(pcap(frames(3)));
  packed[packed.size() - 6] ^= 1;
  const Outcome outcome = read(packed);
  EXPECT_EQ(outcome.events, events(1, 30));
  EXPECT_THAT(outcome.error, HasSubstr("gzip: incorrect data check"));
}

TEST(Damage, AnImpossibleRecordFailsWithItsOffset) {
  const Pcapng writer;
  const Blob classic = pcap(frames(1));
  const Blob blocks = writer.file(frames(1));
  const std::vector<std::array<Blob, 3>> cases{
      {classic, Blob(16, '\x7F'), "over the limit"},
      {blocks, Blob(16, '\0'), "length is 0"},
      {blocks, Blob(16, '\x7C'), "not a multiple of 4 from 12 to"},
      {blocks, writer.block(5, "body").replace(12, 1, "x"), "two lengths differ"},
      {blocks, writer.enhanced(1, 0, "frame"), "names interface 1"},
      {blocks, writer.enhanced(0, 0, "frame").replace(20, 1, "x"), "runs past its block"},
      {blocks, writer.interface(1, 0, "long"), "option runs past"},
      {blocks, writer.section().replace(8, 1, "x"), "no byte-order mark"}};
  for (const auto& [good, bad, why] : cases) {
    const Outcome outcome = read(good + bad);
    EXPECT_EQ(outcome.events, events(1, 10));
    EXPECT_THAT(outcome.error, HasSubstr(fmt::format("offset {}: ", good.size())));
    EXPECT_THAT(outcome.error, HasSubstr(why));
  }
}

TEST(Refusal, SaysWhatTheFileIsInstead) {
  EXPECT_THAT(read("").warnings, HasSubstr("is empty"));
  EXPECT_THAT(read(gzip("")).warnings, HasSubstr("is empty"));
  EXPECT_THAT(read("{\"type\": \"A\"}\n").error, HasSubstr("is text"));
  EXPECT_THAT(read(Blob(100'000, 'A')).error, HasSubstr("is text"));
  EXPECT_THAT(read(Blob(100'000, '\0')).error, HasSubstr("is not pcap, pcapng, JSON Lines or"));
  EXPECT_THAT(read("PK\3\4....").error, HasSubstr("zip archive"));
  EXPECT_THAT(read(gzip(gzip(pcap(frames(1))))).error, HasSubstr("compressed twice"));
  EXPECT_THAT(read_path("/").error, HasSubstr("/: this is a directory"));
  EXPECT_THAT(read_path("/no/such").error, HasSubstr("/no/such: No such file"));
}

TEST(Refusal, RubbishNeverPassesForEvents) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random{seed};
    Blob rubbish(1 + random() % 3'000, '\0');
    for (char& byte : rubbish) byte = static_cast<char>(random());
    ASSERT_THAT(read(rubbish).error, HasSubstr("not pcap")) << "seed " << seed;
  }
}

Blob mutated(Blob blob, std::mt19937& random) {
  for (auto edits = 1 + random() % 4; edits > 0 && !blob.empty(); --edits) {
    const std::size_t at = random() % blob.size();
    switch (random() % 5) {
      case 0: blob[at] = static_cast<char>(random()); break;
      case 1: blob.replace(at, 4, Blob(4, random() % 2 == 0 ? '\0' : '\xFF')); break;
      case 2: blob.erase(at, random() % 16); break;
      case 3: blob.insert(at, blob.substr(random() % blob.size(), random() % 64)); break;
      default: blob.resize(at);
    }
  }
  return blob;
}

TEST(Damage, NoMutationCrashesHangsOrPassesInSilence) {
  const Blob classic = pcap(frames(4));
  const Blobs originals{classic,
                        Pcapng{}.file(frames(4)),
                        length_prefixed(events(1, 40)),
                        xz(classic),
                        gzip(classic),
                        zstd(classic)};
  for (unsigned seed = 0; seed < 3'000; ++seed) {
    std::mt19937 random{seed};
    const Outcome outcome = read(mutated(originals[seed % originals.size()], random));
    ASSERT_TRUE(!outcome.firsts.empty() || !outcome.error.empty() || !outcome.warnings.empty())
        << "seed " << seed;
  }
}

}  // namespace
}  // namespace penstock::wire::capture
