#include <gmock/gmock.h>

#include <fstream>
#include <random>

#include "journal/disk/log_writer.h"
#include "journal/disk/retention.h"
#include "journal/reading/locate.h"
#include "journal/reading/replay.h"
#include "journal/state/painter.h"
#include "journal/state/versions.h"
#include "tests/support/events.h"
#include "tests/support/heap.h"
#include "tests/support/must.h"
#include "tests/support/scratch_folder.h"

namespace penstock::journal {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

std::string contents_of(const Path& file) {
  std::ifstream stream{file};
  return {std::istreambuf_iterator{stream}, {}};
}

Result<> save(Versions& versions, const Path& folder, Position oldest = 0) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  return versions.save(folder, oldest, lock);
}

class Journal : public ::testing::Test {
 protected:
  static constexpr Position kStart = 1000;

  Journal() {
    head_.session = kStart;
    head_.is_in_session = true;
    put(Kind::kTurn, 0, {});
  }

  /// Each a block of its own, of adds whose `order_ref` is their number.
  void write(int blocks, std::int64_t each) {
    for (; blocks != 0; --blocks) {
      const auto first = static_cast<std::int64_t>(head_.number);
      const std::string packet = support::mold(1, support::adds(first, first + each - 1));
      put(Kind::kBigLengths, each, bytes_of(packet).subspan(20));
    }
  }

  void put(Kind kind, std::uint64_t count, Bytes payload) {
    head_.kind = kind;
    head_.count = count;
    head_.size = payload.size();
    writer.add(head_, payload, WallTime{1s * head_.number});
    must(writer.write());
    head_.position = head_.end();
    head_.number = head_.next_number();
  }

  void publish_as(std::uint64_t session, std::uint64_t next) {
    head_.publisher = session;
    head_.reached = next;
    write(1, 10);
  }

  void restart(Position later_by = 1000) {
    head_.publisher = 0;
    head_.reached = std::exchange(head_.position, head_.position + later_by);
    writer.turn_over();
    put(Kind::kStart, 0, {});
  }

  /// The numbers that the events carry, with 0 for each that is reported missing.
  std::vector<std::uint64_t> read(Position from = kStart) {
    Cursor cursor{formats};
    cursor.go_to({from});
    std::vector<std::uint64_t> numbers;
    while (const std::optional<Entry> entry = cursor.next()) {
      numbers.resize(numbers.size() + entry->missing);
      for (const schemas::Event& event : entry->events)
        numbers.push_back(load_big<std::uint64_t>(&event.bytes[11]));
    }
    return numbers;
  }

  support::ScratchFolder folder;
  const Series events = Series::events(folder.path());
  Formats formats{folder.path(), support::itch()};
  LogWriter writer{events, support::itch().format->id()};

 private:
  Head head_{.position = kStart, .number = 1};
};

// These bytes are docs/journal-format.md's. They may never change within version 1.
TEST_F(Journal, AFrameHasItsDocumentedBytes) {
  write(1, 2);
  const std::string file = contents_of(folder / "0000000000000000001.events");
  const Bytes frame = bytes_of(file).subspan(104);
  const auto word = [&](std::size_t at) { return plain_at<std::uint64_t>(&frame[at]); };
  EXPECT_EQ(text_of(frame.first(8)), std::string_view("PSJB\1\0\0\0", 8));
  EXPECT_THAT((std::array{word(16), word(32), word(40), word(48), word(56), word(80)}),
              ::testing::ElementsAre(1'000'000'000, kStart + 1, 1, 2, kStart, 0x01'01'0000'004C));
  EXPECT_EQ(word(24), checksum(frame.subspan(104, 76)));
  EXPECT_EQ(word(96), checksum(frame.first(96), std::uint64_t{1} << 32 | 104));
  EXPECT_EQ(checksum({}), 0x2D06800538D394C2);  // XXH3's
}

TEST_F(Journal, AnyFlippedByteIsReportedAndCostsAtMostItsBlock) {
  write(3, 2);
  put(Kind::kStop, 0, {});
  const std::string whole = contents_of(events.path_of(1));
  for (std::size_t at = sizeof(Frame); at < whole.size() - sizeof(Frame); ++at) {
    std::string damaged = whole;
    damaged[at] ^= static_cast<char>(1 << at % 8);
    std::ofstream{events.path_of(1)} << damaged;
    const std::size_t block = (at - sizeof(Frame)) / 184;
    std::vector<std::uint64_t> expected{1, 2, 3, 4, 5, 6};
    const bool is_padding = (at - sizeof(Frame)) % 184 >= 180;
    if (!is_padding) expected[2 * block] = expected[2 * block + 1] = 0;
    ASSERT_EQ(read(), expected) << "byte " << at;
  }
}

TEST_F(Journal, AFileCutAnywhereKeepsItsWholeBlocksAndIsKnownToBeTorn) {
  write(2, 2);
  for (std::size_t size = sizeof(Frame) + 2 * 184; size > sizeof(Frame); --size) {
    std::filesystem::resize_file(events.path_of(1), size);
    ASSERT_EQ(read().size(), (size - sizeof(Frame)) / 184 * 2);
    ASSERT_EQ(Ends::of(folder.path()).is_torn, (size - sizeof(Frame)) % 184 != 0);
  }
}

TEST_F(Journal, AnEventThatLooksLikeAFrameIsNotTakenForOne) {
  write(1, 1);
  const std::string forged = contents_of(events.path_of(1));
  put(Kind::kRecords, 1, bytes_of(forged));
  write(1, 1);
  std::fstream{events.path_of(1)}.seekp(forged.size()).put('x');
  EXPECT_THAT(read(), ::testing::ElementsAre(1, 0, 3));
}

TEST_F(Journal, EveryEventIsFoundByNumberAndByTimeAcrossSegments) {
  for (int segment = 0; segment < 5; ++segment, writer.turn_over()) write(40 * segment + 1, 25);
  std::mt19937 dice{1};  // NOLINT(cert-msc*)
  for (int round = 0; round < 300; ++round) {
    const std::uint64_t number = 1 + dice() % (405 * 25 - 25);
    ASSERT_EQ(must(position_of(formats, {"", number})), kStart + number);
    const std::uint64_t next_block = (number + 23) / 25 * 25 + 1;
    if (number > 1) {
      ASSERT_EQ(must(locate(formats, plant::start::Moment{1s * number}, {})), kStart + next_block);
    }
  }
  EXPECT_EQ(read(kStart + 10'000).size(), 126);
}

TEST_F(Journal, ASegmentThatHasGoneIsAGapOfItsSize) {
  for (int segment = 0; segment < 3; ++segment, writer.turn_over()) write(1, 2);
  std::filesystem::remove(events.path_of(2));
  EXPECT_THAT(read(), ::testing::ElementsAre(1, 2, 0, 0, 5, 6));
  std::filesystem::remove(events.path_of(1));
  EXPECT_THAT(position_of(formats, {"", 2}).error().message, HasSubstr("has left the journal"));
}

TEST_F(Journal, AFrameOfANewerVersionIsNoticed) {
  Frame frame{.version = kVersion + 1};
  frame.sum = frame.sum_at(std::uint64_t{2} << kOffsetBits);
  std::ofstream{events.path_of(2)} << text_of(bytes_in(frame));
  EXPECT_EQ(Ends::of(folder.path()).version, kVersion + 1);
}

TEST_F(Journal, ADamagedCheckpointGivesWayToTheOneBefore) {
  const auto paint = [&](bool saves) {
    Painter painter{formats, {}, kNoEnd};
    const Position start = painter.cursor().position();
    while (painter.advance(kNoEnd)) continue;
    if (saves) painter.save({}, true);
    return std::pair{start, painter.picture().orders().size()};
  };
  for (int round = 0; round < 2; ++round, paint(true)) write(1, 10);
  write(1, 10);
  EXPECT_THAT(paint(false), ::testing::Pair(kStart + 21, 30));
  std::fstream{Series::checkpoints(folder.path()).path_of(kStart + 21)}.seekp(300).put('x');
  EXPECT_THAT(paint(false), ::testing::Pair(kStart + 11, 30));
}

TEST_F(Journal, ALargeCheckpointIsWrittenInPiecesAndNeedsThemAll) {
  write(2000, 30);
  Painter painter{formats, {}, kNoEnd};
  while (painter.advance(kNoEnd)) continue;
  const auto peak = support::peak_bytes_of([&] { painter.save({}, true); });
  EXPECT_LT(peak.value_or(0), 2 << 20);  // of 5 MB
  const auto orders_at_start = [&] {
    return Painter{formats, {}, kNoEnd}.picture().orders().size();
  };
  EXPECT_EQ(orders_at_start(), 60'000);

  const Path file = Series::checkpoints(folder.path()).path_of(painter.cursor().position());
  const std::string whole = contents_of(file);
  std::fstream{file}.seekp(whole.size() / 2).put(static_cast<char>(~whole[whole.size() / 2]));
  EXPECT_EQ(orders_at_start(), 0);

  Bytes rest = bytes_of(whole);
  for (int records = 0; records < 3; ++records) ASSERT_TRUE(Unsealer::open(rest));
  std::ofstream{file} << whole.substr(0, whole.size() - rest.size());
  EXPECT_EQ(orders_at_start(), 0);
}

TEST_F(Journal, APictureGrowsWithItsBookInSmallSteps) {
  write(2000, 30);
  Painter painter{formats, {}, kNoEnd};
  std::uint64_t largest = 0;
  for (bool has_more = true; has_more;) {
    const auto step = support::peak_bytes_of([&] { has_more = painter.advance(kNoEnd); });
    largest = std::max(largest, step.value_or(0));
  }
  EXPECT_EQ(painter.picture().orders().size(), 60'000);
  EXPECT_LT(largest, 2 << 20);  // of 11 MB
}

TEST_F(Journal, ACheckpointThatFailsLetsNoEventGoAndIsTriedAgain) {
  write(1, 10);
  Painter painter{formats, {}, kNoEnd};
  while (painter.advance(kNoEnd)) continue;
  const Position end = painter.cursor().position();
  std::filesystem::create_directory(folder / "draft.checkpoint");
  painter.save({}, true);
  EXPECT_LT(painter.checkpointed(end), end);
  std::filesystem::remove(folder / "draft.checkpoint");
  painter.save(Instant{1min}, true);
  EXPECT_EQ(painter.checkpointed(end), end);
}

TEST_F(Journal, ACheckpointMustPassAQuietRunBeforeThatMayGo) {
  write(1, 10);
  Painter painter{formats, {}, kNoEnd};
  while (painter.advance(kNoEnd)) continue;
  painter.save({}, true);
  restart();
  const Position end = Ends::of(folder.path()).end();
  while (painter.advance(end)) continue;
  EXPECT_LT(painter.checkpointed(end), end);
  painter.save({}, true);
  EXPECT_EQ(painter.checkpointed(end), end);
}

TEST_F(Journal, APublisherHasNotGotBeyondDamageUntilALaterRunHasHeardFromIt) {
  const auto reached = [&](Position former_end = kNoEnd) {
    Painter painter{formats, {}, former_end};
    while (painter.advance(kNoEnd)) continue;
    return painter.publishers().at(0).next;
  };
  publish_as(7, 11);
  publish_as(7, 21);
  std::fstream{events.path_of(1)}.seekp(-20, std::ios::end).put('x');
  publish_as(7, 31);
  EXPECT_EQ(reached(), 11);
  EXPECT_EQ(reached(kStart), 31);
  restart();
  publish_as(7, 41);
  EXPECT_EQ(reached(), 41);
}

TEST_F(Journal, AWarmUpIsCountedInEventsHoweverManyRunsTheyTook) {
  const auto end = [&] { return Ends::of(folder.path()).end(); };
  EXPECT_EQ(warm_up_before(folder.path(), end(), false), kNoPosition);
  restart(1'000'000);
  write(120, 500);
  const Position first_end = end();
  restart(1'000'000);
  restart(1'000'000);
  write(100, 500);
  EXPECT_EQ(warm_up_before(folder.path(), end(), false), first_end - 50'000);
  // A run that has yet to write its first block.
  EXPECT_EQ(warm_up_before(folder.path(), end() + 1'000'000, false), first_end - 50'000);
  write(100, 500);
  EXPECT_EQ(warm_up_before(folder.path(), end(), false), end() - 100'000);

  std::filesystem::remove(events.path_of(1));
  std::ofstream{Series::checkpoints(folder.path()).path_of(end() - 10)} << "the oldest";
  EXPECT_EQ(warm_up_before(folder.path(), end(), false), end() - 100'000);
  EXPECT_EQ(warm_up_before(folder.path(), end(), true), end() - 10);
}

TEST_F(Journal, TrimmingThatOvertakesAReaderIsNoDamage) {
  for (int segment = 0; segment < 5; ++segment, writer.turn_over()) write(1, 10);
  Cursor cursor{formats};
  const auto loss_after = [&](std::initializer_list<std::uint64_t> removed) {
    while (cursor.next().value().events.empty()) continue;
    for (const std::uint64_t segment : removed) std::filesystem::remove(events.path_of(segment));
    const Entry gap = cursor.next().value();
    EXPECT_EQ(gap.missing, 10);
    return gap.loss;
  };
  EXPECT_EQ(loss_after({1, 2}), Loss::kExpiry);
  EXPECT_EQ(loss_after({4}), Loss::kDamage);
}

TEST_F(Journal, ALandmarkNearAnyPlaceKnowsTheSymbolsOfBefore) {
  write(400, 500);
  Painter painter{formats, {}, kNoEnd};
  while (painter.advance(kNoEnd)) painter.save({});
  for (const Position place : {kStart + 60'000, kStart + 190'000}) {
    const Bookmark near =
        Checkpoint::before(place, formats, {}, Checkpoint::Parts::kBookmark).bookmark;
    EXPECT_LT(place - near.position, 60'000);
    EXPECT_EQ(near.number, near.position - kStart);
    EXPECT_EQ(near.lookups.size(), 1);
  }
}

TEST_F(Journal, ALargeCheckpointDoesNotPushTheEventsOut) {
  for (int segment = 0; segment < 4; ++segment, writer.turn_over()) write(2, 500);
  for (const Position at : {kStart + 1, kStart + 2}) {
    std::ofstream{Series::checkpoints(folder.path()).path_of(at)} << std::string(2 << 20, 'x');
  }
  EXPECT_EQ(trim(folder.path(), {.size = 1 << 20}, std::chrono::system_clock::now()).segments, 4);
  EXPECT_THAT(Series::checkpoints(folder.path()).list(), ::testing::ElementsAre(kStart + 2));
}

TEST_F(Journal, OldEventsStayUntilACheckpointHasThem) {
  for (int segment = 0; segment < 3; ++segment, writer.turn_over()) write(1, 10);
  const auto left = [&](Position checkpointed) {
    const Holdings held =
        trim(folder.path(), {.age = 1s}, std::chrono::system_clock::now() + 1h, checkpointed);
    return std::pair{held.segments, held.awaits_checkpoint};
  };
  EXPECT_THAT(left(kStart + 10), ::testing::Pair(3, true));
  EXPECT_THAT(left(kStart + 11), ::testing::Pair(2, true));
  EXPECT_THAT(left(kStart + 21), ::testing::Pair(1, false));
}

TEST(Versions, AreReadBackAndOutliveADamagedRecord) {
  const support::ScratchFolder folder;
  Versions versions{folder.path()};
  for (const Position at : {10, 20, 30}) {
    const plant::Subscription desk{.name = "desk", .filter = fmt::format("shares > {}", at)};
    versions.change({}, std::array{Versions::Coming{&desk, at}}, at);
    must(save(versions, folder.path()));
  }
  const auto spans = [&] {
    std::string text;
    for (const Version& each : Versions{folder.path()}.of_subscription("desk")) {
      text += fmt::format("{}:{}-{} ", each.number, each.since, each.until % kNoEnd);
    }
    return text;
  };
  EXPECT_EQ(spans(), "1:10-20 2:20-30 3:30-0 ");
  const Path file = folder / "subscriptions.versions";
  std::fstream{file}.seekp(contents_of(file).rfind("shares > 10")).put('x');
  EXPECT_EQ(spans(), "1:10-20 2:20-30 3:30-0 ");
}

TEST(Versions, OutlastTheirEventsWhileTheirStreamFollowsOrders) {
  const support::ScratchFolder folder;
  Versions versions{folder.path()};
  for (const Position at : {10, 20}) {
    const std::string filter = fmt::format("shares > {}", at);
    const plant::Subscription plain{.name = "plain", .filter = filter, .to = {kLoopback, 1}};
    const plant::Subscription deep{
        .name = "deep", .filter = filter, .to = {kLoopback, 2}, .options = {.follow = "order"}};
    versions.change({}, std::array{Versions::Coming{&plain, at}, Versions::Coming{&deep, at}}, at);
  }
  // A failure has the whole file written afresh.
  std::filesystem::create_directory(folder / "subscriptions.versions");
  EXPECT_FALSE(save(versions, folder.path(), 100));
  std::filesystem::remove(folder / "subscriptions.versions");
  must(save(versions, folder.path(), 100));
  EXPECT_EQ(versions.of_subscription("plain").size(), 1);
  EXPECT_EQ(versions.of_subscription("deep").size(), 2);
}

TEST(Versions, AreAddedAndRewrittenAPieceAtATime) {
  const support::ScratchFolder folder;
  Versions versions{folder.path()};
  plant::Subscription desk{.name = "desk"};
  Position at = 0;
  for (const std::size_t count : {12'000, 12'001}) {
    while (at < count) {
      desk.filter = fmt::format("shares > {:500}", ++at);
      versions.change({}, std::array{Versions::Coming{&desk, at}}, at);
    }
    const auto peak = support::peak_bytes_of([&] { must(save(versions, folder.path())); });
    EXPECT_LT(peak.value_or(0), 2 << 20);  // of 7 MB
    EXPECT_EQ(Versions{folder.path()}.of_subscription("desk").size(), count);
  }
}

TEST(Start, IsReadAsPeopleWriteIt) {
  namespace start = plant::start;
  const auto parsed = []<typename T>(T, const char* text) {
    return std::get<T>(must(plant::parse_start(text)));
  };
  EXPECT_EQ(parsed(start::Number{}, "DAY1:42").session, "DAY1");
  EXPECT_EQ(parsed(start::Number{}, "930").number, 930);
  EXPECT_EQ(parsed(start::TimeOfDay{}, "9:30").after_midnight, 9h + 30min);
  EXPECT_EQ(parsed(start::TimeOfDay{}, "09:30:01.25").after_midnight, 9h + 30min + 1250ms);
  EXPECT_EQ(parsed(start::Moment{}, "1970-01-02 00:00-05:00").after_epoch, 29h);
  EXPECT_EQ(parsed(start::Ago{}, "10m").time, 10min);
  EXPECT_THAT(plant::parse_start("2026-01-30T14:30:00").error().message,
              HasSubstr("needs its zone"));
  for (const char* bad : {"", "0", "-1", "24:00", "9:61", ":", "noon", "infinite-future"}) {
    EXPECT_FALSE(plant::parse_start(bad)) << bad;
  }
}

}  // namespace
}  // namespace penstock::journal
