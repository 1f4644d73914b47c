#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <fstream>
#include <functional>

#include "base/files.h"
#include "client/arrays/messages.h"
#include "client/files/disk/memo.h"
#include "client/files/swarm/messages.h"
#include "tests/support/must.h"
#include "tests/support/scratch_folder.h"
#include "wire/cluster/message.h"
#include "wire/twin/message.h"

// Each message must be written as its sample is, and lose nothing when that is read. The native
// protocol's samples are in tests/wire/native/packet_test.cpp.
namespace penstock {
namespace {

using Buffer = std::vector<std::byte>;

std::string hex_of(Bytes bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

void expect_sample(const std::string& name, const Buffer& written,
                   const std::function<Buffer(Bytes)>& rewrite) {
  std::ifstream samples{"tests/released/1/wire.txt"};
  std::string key;
  std::string sample;
  while (samples >> key >> sample && key != name) continue;
  EXPECT_EQ(key + ' ' + sample, name + ' ' + hex_of(written));
  EXPECT_EQ(hex_of(rewrite(written)), hex_of(written)) << name;
}

Buffer filled_by(const std::function<std::size_t(std::byte*)>& write) {
  Buffer buffer(2048);
  buffer.resize(write(buffer.data()));
  return buffer;
}

TEST(Released, TwinsMessagesKeepTheirBytes) {
  namespace twin = wire::twin;
  const wire::SessionName session{'S', 'E', 'S', 'S', 'I', 'O', 'N', '0', '0', '1'};
  const std::vector<twin::Message> messages{twin::Status{.life = 1,
                                                         .serial = 2,
                                                         .rank = 3,
                                                         .phase = twin::Phase::kLive,
                                                         .has_caught_up = true,
                                                         .shares_with = 4,
                                                         .session = session,
                                                         .origin = 5,
                                                         .earlier_origin = 6,
                                                         .first = wire::Sequence{7},
                                                         .next = wire::Sequence{8},
                                                         .first_held = wire::Sequence{9},
                                                         .hole_end = wire::Sequence{10},
                                                         .rulings = 11,
                                                         .ruling_index = 12,
                                                         .ruling = {wire::Sequence{13}, 14, 15},
                                                         .story = 16,
                                                         .story_end = wire::Sequence{17},
                                                         .changes = {18, 19}},
                                            twin::Request{session, wire::Sequence{1}, 2},
                                            twin::Reply{bytes_of("abc")}};
  const auto write = [](const twin::Message& message) {
    return filled_by([&](std::byte* to) { return twin::write(to, message); });
  };
  for (const twin::Message& each : messages) {
    expect_sample(fmt::format("twin.{}", each.index() + 1), write(each),
                  [&](Bytes bytes) { return write(twin::parse(bytes).value()); });
  }
}

TEST(Released, LinksMessagesKeepTheirBytesAndSignatures) {
  namespace link = wire::cluster;
  using link::Seats;
  const link::State state{.origin = 1, .phase = link::State::Phase::kOpen, .next_number = 2};
  const std::vector<link::Message> messages{
      link::Pull{1, {2, 3}, Seats::just(4), Seats::all(), 5, 6, 7, 8, 9, 10, true, false, true},
      link::Status{1, {2, 3}, Seats::just(4), Seats::just(100), {{5, 6}, Seats::just(7), state}},
      link::Data{.first = {1, 2}, .end = 3, .follows = 4, .revision = 5, .round = 6},
      link::FormatRequest{FormatId{1}, 2},
      link::FormatPiece{FormatId{1}, 9, 3, bytes_of("abc")},
      link::Carried{true, 1, 2, bytes_of("abc")}};
  const link::Signer signer{"key 1"};
  const auto write = [&](const link::Packet& packet) {
    return filled_by([&](std::byte* to) {
      return signer.sign(to, link::write(to, packet.envelope, packet.message));
    });
  };
  for (const link::Message& each : messages) {
    expect_sample(
        fmt::format("link.{}", each.index() + 1), write({{1, 2, 3, 1}, each}),
        [&](Bytes bytes) { return write(link::parse(signer.verify(bytes).value()).value()); });
  }
}

TEST(Released, ArraysMessagesKeepTheirBytes) {
  namespace arrays = client::arrays;
  const arrays::Part part{{1, 20, 4, 3}};
  const std::vector<arrays::Message> messages{
      arrays::Want{true, part, "layout", {"filter", "code"}}, arrays::Ask{1, 2},
      arrays::Have{1, part}, arrays::Chunk{1, 3, false, bytes_of("abc")}, arrays::Fault{1, "why"}};
  const auto write = [](const arrays::Message& message) {
    Buffer buffer;
    arrays::write(message, buffer);
    return buffer;
  };
  for (const arrays::Message& each : messages) {
    expect_sample(fmt::format("array.{}", each.index() + 16), write(each),
                  [&](Bytes bytes) { return write(must(arrays::read_message(bytes))); });
  }
}

const client::Card kCard{1, 2, 0x0A000003, 4, 1, {'p', 'e', 'e', 'r'}};
const client::files::Content kContent{.size = 9 << 20, .piece_size = 1 << 20, .digest = {1, 2}};

TEST(Released, FilesMessagesKeepTheirBytes) {
  namespace files = client::files;
  const std::vector<files::Message> messages{
      files::Join{"who"},   files::Introduce{kCard},    files::Stored{},
      files::Quit{"why"},   files::Window{1, 2},        files::Holds{1, {2, 3}},
      files::Whole{1},      files::Forget{1},           files::Heard{1},
      files::AskDigests{1}, files::AskBlock{1, {2, 3}}, files::Answer{bytes_of("abc")}};
  const auto write = [](const files::Message& message) {
    Buffer buffer;
    files::write(message, buffer);
    return buffer;
  };
  for (const files::Message& each : messages) {
    expect_sample(fmt::format("file.{}", each.index() + 16), write(each),
                  [&](Bytes bytes) { return write(must(files::read_message(bytes, kContent))); });
  }
}

TEST(Released, AReceiversMemoKeepsItsNameAndBytes) {
  namespace files = client::files;
  const support::ScratchFolder scratch;
  const files::Folder folder = must(files::Folder::open(scratch.path()));
  const auto saved = [&](const files::Memo& memo) {
    files::save_memo(folder, memo);
    const std::string name = folder.hidden_names(".peers").at(0);
    const std::string file = name + must(read_start_of(scratch.path() / name, 4096));
    return Buffer{bytes_of(file).begin(), bytes_of(file).end()};
  };
  expect_sample("file.memo", saved({"wanted", {"name", "a=b", kContent, kCard}, {kCard}}),
                [&](Bytes /*bytes*/) { return saved(files::load_memos(folder).at(0)); });
}

}  // namespace
}  // namespace penstock
