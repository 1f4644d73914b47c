#include "wire/capture/feed_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include "tests/wire/capture/recordings.h"

namespace penstock::wire::capture {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::uint32_t kNanosecondMagic = 0xA1B23C4D;

void expect_whole(const Outcome& outcome, const Blobs& wanted) {
  EXPECT_TRUE(outcome.events == wanted) << outcome.events.size() << " of " << wanted.size();
  EXPECT_EQ(outcome.warnings, "");
  EXPECT_EQ(outcome.error, "");
}

TEST(FeedFile, EveryKindOfFileGivesTheSameEvents) {
  const Blobs packets = frames(2'000);  // several times the input's window
  const Blobs wanted = events(1, 20'000);
  for (const Blob& plain : {pcap(packets), pcap(packets, kBig, kNanosecondMagic),
                            Pcapng{kBig}.file(packets), length_prefixed(wanted)}) {
    for (const Blob& content : {plain, gzip(plain), xz(plain), zstd(plain)}) {
      expect_whole(read(content), wanted);
    }
  }
}

TEST(FeedFile, ReadsThroughConcatenatedMembersAndPadding) {
  const Blob plain = pcap(frames(5));
  for (const auto compress : {gzip, xz, zstd}) {
    expect_whole(read(compress(plain.substr(0, 100)) + compress("") + compress(plain.substr(100)) +
                      Blob(512, '\0')),
                 events(1, 50));
  }
}

TEST(FeedFile, ReadsStandardInputThatArrivesAByteAtATime) {
  for (const Blob& content : {length_prefixed(events(1, 50)), xz(pcap(frames(5)))}) {
    std::array<int, 2> ends{};
    ASSERT_EQ(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()), 0);  // keeps writes apart
    const FileDescriptor reading{ends[0]};
    const FileDescriptor original{dup(STDIN_FILENO)};
    dup2(reading.get(), STDIN_FILENO);
    const std::jthread writer{[&content, writing = ends[1]] {
      const FileDescriptor owner{writing};
      for (const char byte : content) EXPECT_EQ(write(writing, &byte, 1), 1);
    }};
    expect_whole(read_path("-"), events(1, 50));
    dup2(original.get(), STDIN_FILENO);
  }
}

TEST(Pcap, KeepsTimeInItsOwnUnit) {
  EXPECT_THAT(read(pcap(frames(2), kBig)).times, ElementsAre(1s, 1s + 1us));
  EXPECT_THAT(read(pcap(frames(2), kLittle, kNanosecondMagic)).times, ElementsAre(1s, 1s + 1ns));
}

TEST(Pcapng, ReadsSectionsAndInterfacesThatDiffer) {
  const Pcapng little{kLittle};
  const Pcapng big{kBig};
  const Blob first =
      little.section() + little.interface(1, 65535) +
      little.interface(101, 200, little.option(2, "tun") + little.option(9, "\x09")) +
      little.enhanced(0, 5, ethernet(ip(mold(1, 1)))) + little.block(5, "statistics") +
      little.enhanced(1, 6'000, ip(mold(2, 2)));
  const Blob second = big.section() +
                      big.interface(101, 0, big.option(9, "\x82") + big.option(14, number(7, 8))) +
                      big.enhanced(0, 1, ip(mold(3, 3)));
  const Outcome outcome = read(first + second);
  expect_whole(outcome, events(1, 3));
  EXPECT_THAT(outcome.times, ElementsAre(5us, 6us, 7250ms));
}

TEST(Pcapng, ReadsSimpleAndObsoletePacketBlocks) {
  const Pcapng writer{kBig};
  const Blob one = ip(mold(1, 1));
  const Blob two = ip(mold(2, 2));
  const Blob obsolete = writer.block(2, number(0, 2) + number(9, 2) + number(4, 8) +
                                            number(one.size(), 4) + number(one.size(), 4) + one);
  const Outcome outcome = read(writer.section() + writer.interface(101) + obsolete +
                               writer.block(3, number(two.size(), 4) + two));
  expect_whole(outcome, events(1, 2));
  EXPECT_THAT(outcome.times, ElementsAre(4us, 4us));
}

TEST(FeedFile, TimeNeverRunsBackwards) {
  const Pcapng writer;
  const Blob content = writer.section() + writer.interface(101) +
                       writer.enhanced(0, 9, ip(mold(1, 1))) +
                       writer.enhanced(0, 2, ip(mold(2, 2)));
  EXPECT_THAT(read(content).times, ElementsAre(9us, 9us));
}

TEST(LengthPrefixed, IsNumberedFromOne) {
  EXPECT_THAT(read(length_prefixed(events(1, 300))).firsts,
              ElementsAre(Sequence{1}, Sequence{257}));
}

TEST(LengthPrefixed, TakesZeroLengthsFromTheType) {
  Blob content;
  for (const Blob& event : events(1, 20'000)) content += number(0, 2) + event;
  expect_whole(read(content), events(1, 20'000));

  const Outcome outcome = read(content + number(0, 2) + "z and so on");
  EXPECT_EQ(outcome.events.size(), 20'000);
  EXPECT_THAT(outcome.error, HasSubstr("offset 280000: an event has neither a length nor"));
}

TEST(LengthPrefixed, KeepsOddEventsAndIgnoresAnEndMark) {
  const Blob add = events(1, 1).front();
  for (const Blobs& wanted :
       {Blobs{add, "zodd", add + "more", Blob(65'535, 'y'), add}, Blobs{"zodd"}, Blobs{"A"}}) {
    expect_whole(read(length_prefixed(wanted)), wanted);
  }
  expect_whole(read(length_prefixed({add, ""})), {add});
  expect_whole(read(length_prefixed({add}) + Blob(4'096, '\0')), {add});
}

Blob capture_of_three_destinations() {
  return pcap({ethernet(ip(mold(1, 2), kLineA)),
               ethernet(ip(mold(70, 70, "OTHERFEED "), {kLineA.address, 9})),
               ethernet(ip(mold(1, 2), kLineB)), ethernet(ip(mold(1, 1, "SESSION002"), kLineB))});
}

TEST(Lines, AreTheDestinationsThatCarryTheSameEvents) {
  const Outcome outcome = read(capture_of_three_destinations());
  EXPECT_THAT(outcome.lines, ElementsAre(0, 1, 1));
  EXPECT_THAT(outcome.warnings, HasSubstr("only 233.54.12.111:26477 and 233.49.196.111:26477"));
  EXPECT_THAT(outcome.warnings, testing::ContainsRegex("111:9 +session OTHERFEED +1 packet\n"));
}

TEST(Lines, ASessionNameInCommonDoesNotMakeTwoFeedsOne) {
  Blob different = mold(1, 1);
  different.back() = 'x';
  for (const Blobs& others : {Blobs{different, mold(2, 5)}, Blobs{mold(3, 5)}}) {
    Blobs packets{ethernet(ip(mold(1, 2)))};
    for (const Blob& other : others) packets.push_back(ethernet(ip(other, kLineB)));
    const Outcome outcome = read(pcap(packets));
    EXPECT_EQ(outcome.events, events(1, 2));
    EXPECT_THAT(outcome.warnings, HasSubstr("several feeds"));
  }
}

TEST(Lines, StayAPairWhenTheFeedStartsOverUnderItsName) {
  for (const std::uint64_t first_heard : {1, 2}) {
    Blob afresh = mold(first_heard, 100);
    afresh.back() = 'x';
    const Outcome outcome =
        read(pcap({ethernet(ip(mold(1, 100))), ethernet(ip(mold(1, 100), kLineB)),
                   ethernet(ip(afresh)), ethernet(ip(afresh, kLineB))}));
    EXPECT_THAT(outcome.lines, ElementsAre(0, 1, 0, 1));
    EXPECT_EQ(outcome.error, "");
  }
}

TEST(Lines, ABLineJoinsLateIfItsProofLiesBeyondTheLookAhead) {
  constexpr std::uint64_t kEach = 4'000;
  constexpr std::uint64_t kLast = 400 * kEach;  // 22 MB
  Blobs packets{ethernet(ip(mold(1, kEach))), ethernet(ip(mold(1, 0), kLineB))};
  for (std::uint64_t last = kEach; last < kLast; last += kEach) {
    packets.push_back(ethernet(ip(mold(last + 1, last + kEach))));
  }
  packets.push_back(ethernet(ip(mold(kLast, kLast + 1), kLineB)));
  const Outcome outcome = read(pcap(packets));
  EXPECT_EQ(std::ranges::count(outcome.lines, 1), 1);
  EXPECT_EQ(outcome.lines.back(), 1);
  EXPECT_EQ(outcome.warnings, "");
}

TEST(Lines, CanBeNamed) {
  expect_whole(read(capture_of_three_destinations(), {{kLineA.address, 9}}), events(70, 70));
  EXPECT_THAT(read(capture_of_three_destinations(), {{kLoopback, 9}}).error,
              HasSubstr("4 to other destinations\n  233.49.196.111:26477"));
  EXPECT_THAT(read(pcap({}), {kLineA, kLineB, kLineB}).error, HasSubstr("at most 2"));
  EXPECT_THAT(read(length_prefixed(events(1, 1)), {kLineA}).error, HasSubstr("only a capture"));
}

/// An IEX-TP packet that carries the one event of this number.
Blob iex(std::uint64_t first) {
  Blob header(iextp::kHeaderSize, '\0');
  iextp::write_header(reinterpret_cast<std::byte*>(header.data()),
                      {.payload_length = 2 + kEventSize, .count = 1, .first = Sequence{first}});
  return header + number(kEventSize, 2, kLittle) + events(first, first).front();
}

TEST(FeedFile, ReadsTheFramingOfTheFirstPacketOnItsLines) {
  const Blob content = pcap({ethernet(ip(iex(1))), ethernet(ip(mold(7, 8), kLineB)),
                             ethernet(ip(iex(2))), ethernet(ip(mold(3, 3)))});
  const Outcome outcome = read(content);
  EXPECT_EQ(outcome.events, events(1, 2));
  EXPECT_THAT(outcome.warnings, HasSubstr("2 MoldUDP64 instead of IEX-TP"));
  expect_whole(read(content, {kLineB}), events(7, 8));
}

TEST(Lines, PairUpInIexTpToo) {
  const Outcome outcome = read(
      pcap({ethernet(ip(iex(1))), ethernet(ip(iex(1), kLineB)), ethernet(ip(iex(2), kLineB))}));
  EXPECT_THAT(outcome.lines, ElementsAre(0, 1, 1));
  EXPECT_EQ(outcome.events.back(), events(2, 2).front());
}

TEST(FeedFile, SaysWhatWasSkippedAndWhy) {
  const Blob arp = Blob(12, '\2') + number(0x0806, 2) + Blob(28, '\0');
  Blobs packets{arp, arp, ethernet(ip("a DNS query, perhaps, or anything"))};
  const std::string summary = "skipped 3 packets: 2 not IPv4, 1 neither MoldUDP64 nor IEX-TP";
  EXPECT_THAT(read(pcap(packets)).error, HasSubstr("no usable packet; " + summary));
  EXPECT_THAT(read(pcap({})).error, HasSubstr("holds no packet"));

  packets.push_back(frames(1).front());
  const Outcome outcome = read(pcap(packets));
  EXPECT_EQ(outcome.error, "");
  EXPECT_THAT(outcome.warnings, HasSubstr(summary));
}

}  // namespace
}  // namespace penstock::wire::capture
