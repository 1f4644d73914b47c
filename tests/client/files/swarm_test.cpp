#include "tests/client/files/swarm.h"

#include <gmock/gmock.h>

namespace penstock::client::files {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using Node = Swarm::Node;

constexpr std::size_t kThreeWindows = 3 * kWindow * Swarm::kSmallPiece;

std::vector<Node*> add_receivers(Swarm& swarm, std::size_t count) {
  std::vector<Node*> all(count);
  for (std::size_t i = 0; i < count; ++i) all[i] = &swarm.add_receiver(std::to_string(i));
  return all;
}

void expect_copies(Swarm& swarm, std::size_t count) {
  EXPECT_TRUE(swarm.finish());
  for (std::size_t i = 0; i < count; ++i) EXPECT_TRUE(swarm.has_copy(std::to_string(i))) << i;
}

TEST(Swarm, EightGetItInLittleMoreThanTheTimeOfOneCopy) {
  Swarm swarm{1, kThreeWindows};
  const Node& sender = swarm.add_sender();
  const std::vector<Node*> receivers = add_receivers(swarm, 8);
  expect_copies(swarm, 8);
  EXPECT_LT(swarm.copies_from(sender), 1.1);
  EXPECT_LT(swarm.time_taken(), 1.1);
  double copies = swarm.copies_from(sender);
  for (const Node* each : receivers) copies += swarm.copies_from(*each);
  EXPECT_LT(copies, 8.01) << "blocks came in vain";
}

TEST(Swarm, ACrowdCostsOneCopyForEachCircle) {
  Swarm swarm{2, 30 * Swarm::kSmallPiece};
  Node& sender = swarm.add_sender();
  add_receivers(swarm, Dealer::kMaxMembers + 4);
  expect_copies(swarm, Dealer::kMaxMembers + 4);
  EXPECT_LT(swarm.copies_from(sender), 3);
}

TEST(Swarm, ASlowPeerHoldsNobodyUp) {
  Swarm swarm{3, kThreeWindows};
  swarm.add_sender();
  add_receivers(swarm, 6).front()->block_time = 200ms;
  expect_copies(swarm, 6);
  EXPECT_LT(swarm.time_taken(), 2.5);
}

TEST(Swarm, TheyFinishWithoutTheSenderOnceTheyHoldEnoughTogether) {
  Swarm swarm{4, 40 * Swarm::kSmallPiece};
  Node& sender = swarm.add_sender();
  const std::vector<Node*> receivers = add_receivers(swarm, 5);
  for (Node* each : receivers) each->block_time = 5ms;
  sender.seed->spare_itself();
  swarm.run_until([&] { return sender.blocks_sent != 0 && sender.seed->tally().is_handed_over; });
  swarm.kill(sender);
  EXPECT_EQ(swarm.copies_from(sender), 1);
  for (const Node* each : receivers) EXPECT_LT(each->download->done(), 20 * Swarm::kSmallPiece);
  expect_copies(swarm, 5);
}

TEST(Swarm, ItIsNotHandedOverWhileAReceiverAwaitsItsTurn) {
  Swarm swarm{9, Swarm::kSmallPiece};
  const Node& sender = swarm.add_sender();
  const Node& early = swarm.add_receiver("0");
  Node& busy = swarm.add_receiver("1", false);
  ASSERT_TRUE(swarm.run_until(
      [&] { return early.download->is_stored() && swarm.now > Swarm::kStart + 1s; }));
  EXPECT_FALSE(sender.seed->tally().is_handed_over);
  busy.download->begin();
  EXPECT_TRUE(swarm.run_until([&] { return sender.seed->tally().is_handed_over; }));
}

TEST(Swarm, WithTooLittleTheySaySoAndGoOnFromThereNextTime) {
  Swarm swarm{5, kThreeWindows};
  Node& sender = swarm.add_sender();
  const std::vector<Node*> receivers = add_receivers(swarm, 3);
  swarm.run_until([&] { return swarm.copies_from(sender) > 0.7; });
  swarm.kill(sender);
  swarm.finish();
  for (const Node* each : receivers)
    EXPECT_THAT(each->failure, HasSubstr("no other receiver has the rest"));
  EXPECT_FALSE(swarm.has_copy("0"));

  const Node& second = swarm.add_sender();
  add_receivers(swarm, 3);
  expect_copies(swarm, 3);
  EXPECT_LT(swarm.copies_from(second), 0.45);
}

TEST(Swarm, APeerThatSpoilsEveryBlockIsDoneWithout) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    Swarm swarm{seed, 20 * Swarm::kSmallPiece};
    swarm.add_sender();
    const std::vector<Node*> receivers = add_receivers(swarm, 4);
    receivers[0]->spoils_in_1000 = 1000;
    expect_copies(swarm, 4);
    EXPECT_NE(receivers[1]->download->spoilt_pieces(), 0);
  }
}

TEST(Swarm, ASenderThatSpoilsEveryBlockIsNamed) {
  Swarm swarm{7, 20 * Swarm::kSmallPiece};
  swarm.add_sender().spoils_in_1000 = 1000;
  const Node& receiver = swarm.add_receiver("0");
  swarm.finish();
  EXPECT_THAT(receiver.failure, HasSubstr("does not match its digests"));
  EXPECT_FALSE(swarm.has_copy("0"));
}

TEST(Swarm, MulticastSparesThePeersUnlessMostAreDeaf) {
  for (const std::size_t deaf : {0, 1, 5}) {
    SCOPED_TRACE(deaf);
    Swarm swarm{8, kThreeWindows};
    const Node& sender = swarm.add_sender(true);
    const std::vector<Node*> receivers = add_receivers(swarm, 6);
    for (std::size_t i = 0; i < 6; ++i) receivers[i]->hears_in_100 = i < deaf ? 0 : 97;
    expect_copies(swarm, 6);
    double relayed = 0;
    for (const Node* each : receivers) relayed += swarm.copies_from(*each);
    EXPECT_NEAR(relayed, static_cast<double>(deaf), 0.4);
    EXPECT_LT(swarm.copies_from(sender), 1.1);
  }
}

TEST(Swarm, EveryoneEndsWholeThroughCrashesLatecomersAndCorruption) {
  const char* wanted = std::getenv("PENSTOCK_SEEDS");
  for (int seed = 0; seed < (wanted != nullptr ? std::stoi(wanted) : 12) && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Random random{static_cast<std::uint64_t>(seed)};
    Swarm swarm{random(), seed == 0 ? 0 : random() % (100 * Swarm::kSmallPiece)};
    const auto vary = [&](Node& node) {
      node.block_time = Swarm::kTick * (1 + random() % 3);
      node.spoils_in_1000 = random() % 3;
      node.hears_in_100 = random() % 2 == 0 ? 100 : random() % 100;
      return &node;
    };
    Node* sender = vary(swarm.add_sender(random() % 2 == 0));
    std::vector<Node*> receivers(1 + random() % 6);
    for (int round = 0; round < 12; ++round) {
      const std::size_t which = random() % (receivers.size() + 1);
      Node*& node = which < receivers.size() ? receivers[which] : sender;
      if (node != nullptr) swarm.kill(*node);
      node = vary(&node == &sender ? swarm.add_sender(random() % 2 == 0)
                                   : swarm.add_receiver(std::to_string(which)));
      const Instant end = swarm.now + Swarm::kTick * (random() % 200);
      swarm.run_until([&] { return swarm.now >= end; });
    }
    for (std::size_t i = 0; i < receivers.size(); ++i) {
      if (receivers[i] == nullptr) swarm.add_receiver(std::to_string(i));
    }
    expect_copies(swarm, receivers.size());
  }
}

TEST(FileMessages, ThatAreCutShortOrPastTheFileAreRefused) {
  const Content content{.size = 3 * kPieceSize};
  std::vector<std::byte> bytes;
  for (const Message& each : {Message{Holds{3}}, Message{Window{0, 4}}, Message{Window{2, 1}},
                              Message{AskBlock{3}}, Message{AskDigests{3}}, Message{Forget{3}}}) {
    write(each, bytes);
    EXPECT_THAT(read_message(bytes, content).error().message, HasSubstr("past the limits"));
    bytes.pop_back();
    EXPECT_THAT(read_message(bytes, content).error().message, HasSubstr("cut short"));
  }
}

}  // namespace
}  // namespace penstock::client::files
