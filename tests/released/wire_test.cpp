#include <fmt/ranges.h>
#include <gtest/gtest.h>
#include <poll.h>
#include <sys/xattr.h>

#include <fstream>
#include <functional>

#include "base/files.h"
#include "client/arrays/messages.h"
#include "client/files/disk/lineage.h"
#include "client/files/disk/memo.h"
#include "client/files/net/multicast.h"
#include "client/files/swarm/messages.h"
#include "client/peers/links.h"
#include "schemas/catalog.h"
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

void expect_sample(const std::string& name, Bytes written) {
  std::ifstream samples{"tests/released/1/wire.txt"};
  std::string key;
  std::string sample;
  while (samples >> key >> sample && key != name) continue;
  EXPECT_EQ(key + ' ' + sample, name + ' ' + hex_of(written));
}

void expect_sample(const std::string& name, const Buffer& written,
                   const std::function<Buffer(Bytes)>& rewrite) {
  expect_sample(name, written);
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

TEST(Released, ALinksEntriesKeepTheirBytes) {
  namespace link = wire::cluster;
  using Kind = link::Entry::Kind;
  using Entries = std::vector<std::pair<link::Entry, Bytes>>;
  const auto write = [](const Entries& entries) {
    return filled_by([&](std::byte* to) {
      link::EntryWriter writer{{to, link::kMinDatagram}, {1, 2, 3, 1}, {.first = {1, 2}}};
      for (const auto& [entry, bytes] : entries) EXPECT_TRUE(writer.add(entry, bytes));
      return writer.finish(400);
    });
  };
  const Buffer state = filled_by([](std::byte* to) {
    return link::write(to, {.origin = 1, .phase = link::State::Phase::kOpen, .next_number = 2});
  });
  const link::Seats seats = link::Seats::just(4);
  const Bytes event = bytes_of("abc");
  const Entries entries{{{.position = 2, .kind = Kind::kState}, state},
                        {{3, seats, 5, 6, FormatId{7}}, event},
                        {{4, seats, 5, 7, FormatId{7}, {std::byte{'A'}}, true}, event},
                        {{.position = 300, .number = 8, .kind = Kind::kFirstPart}, event},
                        {{.position = 301, .number = 8, .kind = Kind::kPart}, event},
                        {{.position = 302, .number = 8, .kind = Kind::kLastPart}, event},
                        {{.position = 303, .number = 9, .kind = Kind::kGap}, {}}};
  expect_sample("link.entries", write(entries), [&](Bytes bytes) {
    Entries read;
    link::EntryReader reader{std::get<link::Data>(link::parse(bytes).value().message)};
    while (reader.next()) read.emplace_back(reader.entry(), reader.bytes());
    return write(read);
  });
}

// Journals name a feed's, and clients lay their own structs over the other two.
TEST(Released, BuiltInSchemasKeepTheirFormats) {
  for (const std::string name : {"itch50", "iex_tops", "array", "file"}) {
    const FormatId id = must(schemas::find_built_in(name))->schema.format->id();
    expect_sample("schema." + name, bytes_in(id));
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

TEST(Released, PeersKeepTheirFormatAndCourtesies) {
  using enum client::Courtesy;
  expect_sample("peers.format", bytes_in(client::kPeersFormat));
  expect_sample("peers.courtesies", bytes_in(std::array{kHello, kPing, kBye}));
}

TEST(Released, AFilesMulticastKeepsItsBytes) {
  namespace files = client::files;
  const auto socket = must(client::DatagramSocket::open({kLoopback}));
  files::Offer offer{.sender = kCard, .group = socket.endpoint(), .key = {1, 2}};
  offer.sender.address = kLoopback.value;
  auto cap = must(files::UploadCap::of(0));
  must(files::CastSender::open(offer, cap))->send({1, {2, {3, 4}}, bytes_of("abc")});
  pollfd arrival{socket.descriptor(), POLLIN};
  ASSERT_EQ(poll(&arrival, 1, 60'000), 1);
  client::Burst burst;
  ASSERT_EQ(burst.receive(socket), 1);
  expect_sample("file.cast", burst.datagram(0));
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
  expect_sample("file.memo", saved({"wanted", {"name", "a=b", kContent, kCard}, {kCard}, {7, 1}}),
                [&](Bytes /*bytes*/) { return saved(files::load_memos(folder).at(0)); });
}

TEST(Released, AFilesLineageKeepsItsNameAndBytes) {
  const support::ScratchFolder scratch;
  const auto folder = must(client::files::Folder::open(scratch.path()));
  std::ofstream{scratch / "file"}.put('x');
  const std::array<char, 16> bytes{1, 0, 0, 0, 0, 0, 0, 0, 2, 1};
  if (setxattr((scratch.path() / "file").c_str(), "user.penstock.senders.1", bytes.data(),
               bytes.size(), 0) != 0)
    GTEST_SKIP() << "this file system has no extended attributes";
  EXPECT_EQ(client::files::load_lineage(folder, "file"), (std::vector<client::PeerId>{1, 0x102}));
}

}  // namespace
}  // namespace penstock
