#include "client/arrays/overlap.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <map>
#include <random>

#include "client/arrays/messages.h"

namespace penstock::client::arrays {
namespace {

using Indices = std::vector<std::uint64_t>;
using ::testing::HasSubstr;

/// In the order in which they lie in memory.
std::vector<Indices> elements_of(const Part& part) {
  std::vector<Indices> all{{}};
  for (const Range& range : part) {
    for (const Indices& before : std::exchange(all, {})) {
      for (std::uint64_t i = range.start; i < range.end; ++i) {
        if ((i - range.start) % range.stride < range.length) all.emplace_back(before).push_back(i);
      }
    }
  }
  return all;
}

Part random_part(std::mt19937& dice, std::size_t dimensions) {
  Part part(dimensions, {0, 9});
  for (Range& range : part) {
    if (dice() % 3 == 0) continue;
    const std::uint64_t start = dice() % 5;
    const std::uint64_t stride = 1 + dice() % 5;
    range = {start, start + dice() % 12, stride, 1 + dice() % stride};
  }
  return part;
}

Indices offsets_of(const Overlap& overlap, std::mt19937& dice) {
  Indices offsets;
  for (Overlap::Cursor cursor{overlap}; cursor.left() != 0;) {
    for (Overlap::Run run = cursor.take(1 + dice() % 30); run.count != 0; --run.count)
      offsets.push_back(run.offset++);
  }
  return offsets;
}

Indices plain_offsets(const Part& own, const std::vector<Part>& others, std::size_t wanted) {
  std::map<Indices, std::size_t> owners;
  for (const Part& other : others) {
    for (const Indices& each : elements_of(other)) ++owners[each];
  }
  Indices offsets;
  for (std::uint64_t offset = 0; const Indices& each : elements_of(own)) {
    if (owners[each] == wanted) offsets.push_back(offset);
    ++offset;
  }
  return offsets;
}

TEST(Overlap, AgreesWithAComparisonOfEveryElement) {
  std::size_t with_shared = 0;
  for (unsigned seed = 0; seed < 1500; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 dice{seed};
    const std::size_t dimensions = 1 + dice() % 3;
    const Part own = random_part(dice, dimensions);
    const std::vector others{random_part(dice, dimensions), random_part(dice, dimensions)};
    const Overlap first{own, others[0]};
    const Overlap second{own, others[1]};
    ASSERT_EQ(size_of(own), elements_of(own).size());
    ASSERT_EQ(offsets_of(first, dice), plain_offsets(own, {others[0]}, 1));

    const Indices twice = plain_offsets(own, others, 2);
    with_shared += twice.empty() ? 0 : 1;
    ASSERT_EQ(first.first_shared_with(second),
              twice.empty() ? std::nullopt : std::optional{twice.front()});
    const Indices never = plain_offsets(own, others, 0);
    const Overlap::Run hole = left_out(size_of(own), std::array{&first, &second});
    ASSERT_EQ(hole.count, never.size());
    if (never.empty()) continue;
    ASSERT_EQ(name_of_element(own, hole.offset),
              fmt::format("[{}]", fmt::join(elements_of(own)[never.front()], ", ")));
  }
  EXPECT_GT(with_shared, 300);
}

TEST(Overlap, TakesWholeRowsAsOneRun) {
  const Overlap overlap{{{0, 100}, {0, 7}, {0, 3}}, {{10, 20}, {0, 9}, {0, 3}}};
  EXPECT_EQ(Overlap::Cursor{overlap}.take(UINT64_MAX).count, 210);
}

TEST(Part, HelpersGiveEachIndexToOneRank) {
  const Indices sizes{3, 0, 6, 1};
  using Share = std::function<Range(std::size_t)>;
  for (const Share& share : {Share{[](std::size_t rank) { return block(10, rank, 4); }},
                             Share{[](std::size_t rank) { return cyclic(10, rank, 4, 2); }},
                             Share{[](std::size_t rank) { return cyclic(10, rank, 4, 7); }},
                             Share{[&](std::size_t rank) { return sized(sizes, rank); }}}) {
    EXPECT_EQ(plain_offsets({{0, 20}}, {{share(0)}, {share(1)}, {share(2)}, {share(3)}}, 1),
              (Indices{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}));
    EXPECT_EQ(share(4).size(), 0);
  }
}

TEST(Part, IsRefusedPastEachLimit) {
  for (const auto& [part, reason] : std::vector<std::pair<Part, std::string>>{
           {{}, "1 to 32 dimensions, not 0"},
           {Part(33), "not 33"},
           {{{0, 1}, {5, 4}}, "dimension 1 is wrong: it ends at 4, before its start at 5"},
           {{{0, 9, 0, 0}}, "its length must be"},
           {{{0, 9, 2, 3}}, "from 1 to its stride of 2, not 3"},
           {{{0, UINT64_MAX}}, "its numbers must be"},
           {{{0, 4 * kMaxBlocks, 2, 1}}, "blocks"},
           {{{0, 1ULL << 32}, {0, 1ULL << 32}}, "at most 17179869184 elements"}}) {
    EXPECT_THAT(check(part).error().message, HasSubstr(reason));
  }
}

TEST(ArrayMessages, AreRefusedWhereverTheyAreCut) {
  for (const Message& message :
       std::vector<Message>{Want{false, {{1, 9, 3, 2}}, "layout", {"filter", "code"}}, Ask{3, 4},
                            Have{7, {{0, 2}, {0, 3}}}, Chunk{5, 2, true}, Fault{5, "why"}}) {
    std::vector<std::byte> bytes;
    std::vector<std::byte> again;
    write(message, bytes);
    write(read_message(bytes).value(), again);
    EXPECT_EQ(again, bytes);
    for (std::size_t size = 0; size < bytes.size(); ++size)
      EXPECT_FALSE(read_message(Bytes{bytes}.first(size))) << message.index() << " at " << size;
  }
}

}  // namespace
}  // namespace penstock::client::arrays
