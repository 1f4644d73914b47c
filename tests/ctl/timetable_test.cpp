#include "ctl/daemon/state/timetable.h"

#include "ctl/daemon/plans/placing.h"
#include "tests/plant/fixtures.h"

namespace penstock::ctl {
namespace {

using namespace plant;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;
using testing::SizeIs;

class Bookings : public testing::Test {
 protected:
  Bookings() {
    Channel paired = channel("paired", "239.0.0.2:1");
    paired.twin = at("10.0.0.6:1");
    inventory.apply({.add_channels = {channel("lone", "239.0.0.1:1"), paired},
                     .put_subscriptions = {desk("lone", "first"), desk("paired", "first")}});
  }

  static Subscription desk(const std::string& from, std::string filter) {
    return {.name = from, .channel = from, .filter = std::move(filter), .to = at("239.1.1.1:1")};
  }

  static Report running(const std::string& session, std::uint64_t unmade = 0) {
    const auto feed = [&](std::string name, std::string twin) {
      return ChannelReport{.name = std::move(name),
                           .state = "live",
                           .session = session,
                           .twin = std::move(twin),
                           .counters = {{"booked_changes", unmade}}};
    };
    return {.channels = {feed("lone", ""), feed("paired", "paired")}};
  }

  /// With no place, at once.
  Result<> make(Change change, std::string_view where = "") {
    const auto wanted = where.empty() ? std::nullopt : std::optional{parse_place(where).value()};
    TRY(place(change, wanted, inventory, [&] { return feeds; }));
    TRY_ASSIGN(timetable, timetable.with(change, inventory));
    inventory.apply(change);
    return {};
  }

  Result<> set(const std::string& from, std::string filter, std::string_view where = "") {
    return make({.put_subscriptions = {desk(from, std::move(filter))}}, where);
  }

  /// What a data plane that starts afresh is given.
  [[nodiscard]] Plant restart(const std::string& name) const {
    Plant plant{.subscriptions = {inventory.subscriptions().at(name)}};
    timetable.rewind(plant, {});
    return plant;
  }

  Inventory inventory;
  Timetable timetable;
  Report feeds = running("DAY");
};

TEST_F(Bookings, AreNeededForATwinWhoseFeedRunsAndHaveOneChannel) {
  EXPECT_THAT(set("lone", "second"), Succeeds());
  EXPECT_THAT(set("paired", "second"), FailsWith("the same --at-seq"));
  EXPECT_THAT(make({.remove_subscriptions = {"lone", "paired"}}, "9"), FailsWith("2 channels"));
  ASSERT_THAT(set("paired", "second", "9"), Succeeds());
  EXPECT_EQ(timetable.bookings.at(0).change.at, (Place{"paired", "DAY", 9, true}));
}

TEST_F(Bookings, ComeInTheOrderOfTheFeedAndUpToALimit) {
  ASSERT_THAT(set("lone", "", "20"), Succeeds());
  EXPECT_THAT(set("lone", "", "19"), FailsWith("booked at event 20"));
  ASSERT_THAT(set("lone", "", "NIGHT:1"), Succeeds());
  EXPECT_THAT(set("lone", "", "30"), FailsWith("booked for a later session"));
  while (timetable.bookings.size() < Timetable::kMaxChanges) {
    ASSERT_THAT(set("lone", "", "NIGHT:1"), Succeeds());
  }
  EXPECT_THAT(set("lone", "", "NIGHT:1"), FailsWith("at most 1024 changes"));
}

TEST_F(Bookings, AreBookedAgainAfterARestartUntilTheyAreMade) {
  ASSERT_THAT(set("lone", "second", "10"), Succeeds());
  ASSERT_THAT(set("lone", "third", "20"), Succeeds());
  EXPECT_THAT(restart("lone").subscriptions, ElementsAre(Field(&Subscription::filter, "first")));
  EXPECT_THAT(restart("lone").booked, SizeIs(2));
  timetable.follow(running("DAY", 1), inventory);
  EXPECT_THAT(restart("lone").subscriptions, ElementsAre(Field(&Subscription::filter, "second")));
  timetable.follow(running("DAY"), inventory);
  EXPECT_THAT(timetable.bookings, IsEmpty());
}

TEST_F(Bookings, OfATwinAreKeptUntilTheirSessionIsOver) {
  ASSERT_THAT(set("paired", "second", "10"), Succeeds());
  timetable.follow(running("DAY"), inventory);
  EXPECT_THAT(restart("paired").subscriptions, ElementsAre(Field(&Subscription::filter, "first")));
  timetable.follow(running("NIGHT"), inventory);
  EXPECT_THAT(timetable.bookings, IsEmpty());
}

TEST_F(Bookings, DoNotUndoAChangeThatIsMadeAtOnce) {
  ASSERT_THAT(set("lone", "second", "10"), Succeeds());
  ASSERT_THAT(set("lone", "third"), Succeeds());
  const Plant plant = restart("lone");
  EXPECT_THAT(plant.subscriptions, ElementsAre(Field(&Subscription::filter, "third")));
  EXPECT_THAT(plant.booked, IsEmpty());
  EXPECT_THAT(set("lone", "fourth", "9"), Succeeds());
}

TEST_F(Bookings, OfARunningTwinCanBeCancelledButNotThoseThatItHasMade) {
  ASSERT_THAT(set("paired", "second", "10"), Succeeds());
  ASSERT_THAT(set("paired", "mistaken", "99999999"), Succeeds());
  feeds = running("DAY", 1);
  feeds.channels.back().next_sequence = 50;
  ASSERT_THAT(set("paired", "second"), Succeeds());
  EXPECT_THAT(restart("paired").subscriptions, ElementsAre(Field(&Subscription::filter, "first")));
  EXPECT_THAT(restart("paired").booked, SizeIs(1));
}

TEST_F(Bookings, KeepTheirSubscriptionsNamesFromOtherChannels) {
  ASSERT_THAT(make({.remove_subscriptions = {"paired"}}, "10"), Succeeds());
  Subscription namesake = desk("lone", "");
  namesake.name = "paired";
  for (const char* where : {"", "5"}) {
    EXPECT_THAT(make({.put_subscriptions = {namesake}}, where), FailsWith("on channel 'paired'"));
  }
}

}  // namespace
}  // namespace penstock::ctl
