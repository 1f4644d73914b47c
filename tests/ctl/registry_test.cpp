#include "ctl/daemon/state/registry.h"

#include <fstream>

#include "tests/plant/fixtures.h"

namespace penstock::ctl {
namespace {

using namespace plant;
using testing::ElementsAre;

class RegistryFile : public testing::Test {
 protected:
  [[nodiscard]] Registry open() const { return Registry::open(file).value(); }

  void tamper(const char* sql) const { ASSERT_THAT(Database::open(file)->run(sql), Succeeds()); }

  [[nodiscard]] std::string bytes() const {
    std::ifstream stream{file, std::ios::binary};
    return {std::istreambuf_iterator{stream}, {}};
  }

  ScratchFolder folder;
  std::filesystem::path file = folder / "registry.db";
  Channel feed = channel("feed", "239.0.0.1:1");
  Subscription desk = subscription("desk", "feed", "239.0.0.2:1");
};

TEST_F(RegistryFile, KeepsTextAsTextAndLeavesLeasesOut) {
  desk.filter = "'); DROP TABLE subscriptions; --";
  const Subscription lease = subscription("lease:1", "feed", "127.0.0.1:1");
  ASSERT_THAT(open().store({.add_channels = {feed}, .put_subscriptions = {desk, lease}}),
              Succeeds());
  const Plant stored = open().load().value();
  EXPECT_THAT(stored.channels, ElementsAre(feed));
  EXPECT_THAT(stored.subscriptions, ElementsAre(desk));
}

TEST_F(RegistryFile, KeepsAnIdlTextWhileASchemaNeedsIt) {
  ASSERT_THAT(open().store_schemas({"first", {"A", "B"}}), Succeeds());
  ASSERT_THAT(open().store_schemas({"second", {"B", "C"}}), Succeeds());
  EXPECT_THAT(open().load_schemas().value(),
              ElementsAre(IdlFile{"first", {"A"}}, IdlFile{"second", {"B", "C"}}));
  ASSERT_THAT(open().remove_schema("A"), Succeeds());
  EXPECT_THAT(open().load_schemas().value(), ElementsAre(IdlFile{"second", {"B", "C"}}));
}

TEST_F(RegistryFile, StoresAllOfAChangeOrNone) {
  Registry registry = open();
  tamper(
      "CREATE TRIGGER full BEFORE INSERT ON subscriptions BEGIN SELECT RAISE(FAIL, 'full'); END");
  EXPECT_THAT(registry.store({.add_channels = {feed}, .put_subscriptions = {desk}}),
              FailsWith("registry.db: full"));
  EXPECT_TRUE(registry.load()->channels.empty());
  EXPECT_EQ(registry.next_incarnation("feed"), 0U);
}

TEST_F(RegistryFile, OfANewerReleaseIsRefusedAndLeftUntouched) {
  ASSERT_THAT(open().store({.add_channels = {feed}}), Succeeds());
  tamper("PRAGMA user_version = 2");
  const std::string before = bytes();
  EXPECT_THAT(Registry::open(file), FailsWith("newer release"));
  EXPECT_EQ(bytes(), before);
  EXPECT_FALSE(std::filesystem::exists(folder / "registry.db-wal"));
}

TEST_F(RegistryFile, OfAnotherProgramIsRefused) {
  tamper("CREATE TABLE recipes (name)");
  EXPECT_THAT(Registry::open(file), FailsWith("not a Penstock registry"));
  std::ofstream{file} << "a letter";
  EXPECT_THAT(Registry::open(file), FailsWith("not a database"));
  EXPECT_EQ(bytes(), "a letter");
}

TEST_F(RegistryFile, WithADamagedRowNamesIt) {
  ASSERT_THAT(open().store({.add_channels = {feed}}), Succeeds());
  tamper(R"(UPDATE channels SET definition = '{"name": "feed"}')");
  EXPECT_THAT(open().load(), FailsWith(R"('schema' is missing, in {"name": "feed"})"));
}

}  // namespace
}  // namespace penstock::ctl
