#include <sys/socket.h>

#include "plant/link/client.h"
#include "plant/link/local_socket.h"
#include "tests/plant/fixtures.h"

namespace penstock::plant {
namespace {

using namespace std::chrono_literals;
using namespace std::string_view_literals;
using testing::HasSubstr;

constexpr Duration kAmple = 60s;

class Protocol : public testing::Test {
 protected:
  Message reply_to(std::string_view bytes) {
    FileDescriptor end = connect_to(socket).value();
    EXPECT_EQ(send(end.get(), bytes.data(), bytes.size(), 0), std::ssize(bytes));
    return Connection{std::move(end), {Clock::now() + kAmple}}.receive().value();
  }

  ScratchFolder folder;
  std::filesystem::path socket = folder / "dataplane.sock";
  FakeDataplane dataplane{socket};
  Client client{socket};
  Change add_feed{.add_channels = {channel("feed", "127.0.0.1:9")}};
};

TEST_F(Protocol, CarriesEachCall) {
  dataplane.resume();
  EXPECT_EQ(client.hello(kAmple), kProtocolVersion);
  EXPECT_FALSE(client.apply(add_feed, kAmple).value().refusal);
  EXPECT_EQ(client.report(kAmple).value().channels.at(0).name, "feed");
  EXPECT_FALSE(client.reconcile({}, kAmple).value().refusal);
  EXPECT_TRUE(dataplane.held().channels.empty());
}

TEST_F(Protocol, CarriesAPlantLargerThanTheSocketsBuffer) {
  dataplane.resume();
  Plant large{.channels = add_feed.add_channels};
  for (int i = 0; i < 10'000; ++i) {
    large.subscriptions.push_back(subscription(std::to_string(i), "feed", "127.0.0.1:10"));
  }
  EXPECT_FALSE(client.reconcile(large, kAmple).value().refusal);
  EXPECT_EQ(dataplane.held().subscriptions.size(), 10'000);
}

TEST_F(Protocol, TellsARefusalFromSilence) {
  EXPECT_THAT(client.apply(add_feed, 1ms), FailsWith(socket.string() + ": timed out"));
  dataplane.forbid({at("127.0.0.1:9")});
  dataplane.resume();
  EXPECT_EQ(client.apply(add_feed, kAmple).value().refusal.value_or(Error{}).message,
            "address in use");
}

TEST_F(Protocol, WaitsLongerForChannelsToStart) {
  const Client patient{socket, -1, kAmple};
  EXPECT_THAT(patient.apply({}, 1ms), FailsWith("timed out"));
  const std::jthread late{[&] {
    std::this_thread::sleep_for(50ms);
    dataplane.resume();
  }};
  EXPECT_THAT(patient.apply(add_feed, 1ms), Succeeds());
}

TEST_F(Protocol, DropsARequestWhoseClientHasGivenUp) {
  ASSERT_FALSE(client.apply(add_feed, 1ms));
  dataplane.resume();
  EXPECT_TRUE(client.report(kAmple).value().channels.empty());
}

TEST_F(Protocol, ClosesWhatIsGivenUpBehindAChangeThatHangs) {
  const auto open_files = [] {
    return std::ranges::distance(std::filesystem::directory_iterator{"/proc/self/fd"});
  };
  dataplane.resume();
  const auto before = open_files();
  std::jthread patient;
  const auto hang = dataplane.hang();
  patient = std::jthread{[&] { EXPECT_THAT(client.apply(add_feed, kAmple), Succeeds()); }};
  for (int i = 0; i < 100; ++i) ASSERT_FALSE(client.apply({}, 1ms));
  ASSERT_THAT(client.hello(kAmple), Succeeds());
  EXPECT_LT(open_files(), before + 10);
}

TEST_F(Protocol, StopsWaitingWhenCancelled) {
  const FileDescriptor cancelled{eventfd(1, EFD_CLOEXEC)};
  EXPECT_THAT(Client(socket, cancelled.get()).report(24h), FailsWith("interrupted"));
}

TEST_F(Protocol, RefusesBadMessagesAndGoesOn) {
  dataplane.resume();
  EXPECT_THAT(reply_to("PSTK\0\1\0\1\0\0\0\0"sv).body,
              HasSubstr("version 6 of its protocol, not 1"));
  EXPECT_THAT(reply_to("PSTK\0\6\0\2\xff\0\0\0"sv).body, HasSubstr("over the limit"));
  EXPECT_THAT(reply_to("PSTK\0\6\0\x63\0\0\0\0"sv).body, HasSubstr("99 is not a request"));
  EXPECT_THAT(reply_to("PSTK\0\6\0\2\0\0\0\1{"sv).body, HasSubstr("not valid JSON"));
  EXPECT_THAT(reply_to("GET / HTTP/1"sv).body, HasSubstr("does not speak"));
  EXPECT_THAT(client.hello(kAmple), Succeeds());
}

TEST_F(Protocol, ReachesASocketWhosePathIsTooLongForItsAddress) {
  const auto deep = folder / std::string(200, 'd');
  std::filesystem::create_directory(deep);
  FakeDataplane other{deep / "dataplane.sock"};
  other.resume();
  EXPECT_THAT(Client{deep / "dataplane.sock"}.hello(kAmple), Succeeds());
  EXPECT_THAT(listen_at(deep / std::string(200, 's')), FailsWith("too long for a Unix socket"));
}

}  // namespace
}  // namespace penstock::plant
